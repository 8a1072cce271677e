# Waits for the cache just before each deployment.
action "validate_port" "cache" {
  config {
    host    = var.cache_address
    port    = 6379
    timeout = "2m"
  }
}

# Stands for the deployment.
resource "terraform_data" "deployment" {
  input = var.release

  lifecycle {
    action_trigger {
      events  = [before_create, before_update]
      actions = [action.validate_port.cache]
    }
  }
}
