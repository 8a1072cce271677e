variable "origin_host" {
  type = string
}

action "validate_tls" "origin" {
  config {
    host           = var.origin_host
    min_days_valid = 7
  }
}

# Stands for a CDN distribution: it is pointed at an origin only once that
# origin's certificate verifies.
resource "terraform_data" "cdn" {
  input = var.origin_host

  lifecycle {
    action_trigger {
      events  = [before_create, before_update]
      actions = [action.validate_tls.origin]
    }
  }
}
