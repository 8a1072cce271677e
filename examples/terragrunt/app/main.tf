# Stands for the servers.
resource "terraform_data" "app" {
  input            = var.address
  triggers_replace = var.release
}

resource "validate_http" "health" {
  url      = "http://${terraform_data.app.output}/health"
  timeout  = var.timeout
  triggers = { app = terraform_data.app.id }
}

output "address" {
  value      = terraform_data.app.output
  depends_on = [validate_http.health]
}
