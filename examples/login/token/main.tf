resource "validate_http" "orders" {
  url            = "${var.app_url}/orders"
  secret_headers = { Authorization = "Bearer {{token}}" }
  triggers       = { release = var.release }

  step {
    url                 = "${var.app_url}/login"
    method              = "POST"
    secret_request_body = jsonencode({ user = "probe", password = var.password })

    capture {
      name      = "token"
      json_path = "$.token"
    }
  }

  body {
    json { path = "$.orders" }
  }
}
