resource "validate_http" "api" {
  url            = var.api_url
  secret_headers = { Authorization = "Bearer {{token}}" }
  triggers       = { release = var.release }

  step {
    url          = var.token_url
    method       = "POST"
    request_body = "grant_type=client_credentials&scope=orders"

    basic_auth {
      username = var.client_id
      password = var.client_secret
    }
    capture {
      name      = "token"
      json_path = "$.access_token"
    }
  }
}
