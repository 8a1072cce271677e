resource "validate_http" "app" {
  url      = "http://${var.private_address}/health"
  timeout  = "10m"
  triggers = { instance = var.instance_id }
}

resource "validate_command" "installed" {
  host        = var.private_address
  command     = "test -s RELEASE"
  working_dir = var.app_directory
  triggers    = { instance = var.instance_id }
}
