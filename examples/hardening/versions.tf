terraform {
  required_providers {
    validate = { source = "terraformprovidervalidate/validate" }
  }
}
