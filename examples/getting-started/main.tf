terraform {
  required_providers {
    validate = { source = "terraformprovidervalidate/validate" }
  }
}

# The gate. It passes once a file named "status" says "ready".
resource "validate_command" "ready" {
  local    = true
  command  = "cat status"
  timeout  = "5s"
  triggers = { release = "v1" }

  stdout { equals = "ready" }
}

# Stands for whatever must wait, such as a DNS record.
resource "terraform_data" "cutover" {
  depends_on = [validate_command.ready]
}
