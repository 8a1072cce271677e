resource "validate_http" "health" {
  url      = var.health_url
  triggers = { release = var.release }

  header {
    name   = "X-Powered-By"
    exists = false
  }
  body {
    not_contains = ["Traceback"]

    json {
      path    = "$.release"
      matches = ["^v[0-9]+"]
    }
    json {
      path   = "$.dependencies[*].up" # Every one, and there must be some.
      equals = "true"
    }
    json {
      path = "$.queue_depth"
      max  = 100
    }
  }
}
