# Holds a deployment back while a migration runs. The provider block has the credentials.
action "validate_command" "no_migration" {
  config {
    hosts       = var.private_addresses
    working_dir = var.app_directory
    command     = "test ! -e migration.lock"
    timeout     = "15m"
  }
}

# Stands for the deployment.
resource "terraform_data" "deployment" {
  input = var.release

  lifecycle {
    action_trigger {
      events  = [before_create, before_update]
      actions = [action.validate_command.no_migration]
    }
  }
}
