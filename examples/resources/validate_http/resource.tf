# Every machine must serve the new release, three times in a row.
resource "validate_http" "health" {
  url                = "http://app.internal/health"
  hosts              = var.private_addresses
  secret_headers     = { Authorization = "Bearer ${var.token}" }
  consecutive_passes = 3
  triggers           = { release = var.release }

  header {
    name     = "Content-Type"
    contains = ["application/json"]
  }
  body {
    json {
      path   = "$.status"
      equals = "ok"
    }
    json {
      path   = "$.release"
      equals = var.release
    }
  }
}
