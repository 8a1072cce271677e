# Proves the service healthy just before traffic moves to it.
action "validate_http" "health" {
  config {
    url                = var.health_url
    consecutive_passes = 3
  }
}

# Stands for a DNS record.
resource "terraform_data" "cutover" {
  input = var.release

  lifecycle {
    action_trigger {
      events  = [before_create, before_update]
      actions = [action.validate_http.health]
    }
  }
}
