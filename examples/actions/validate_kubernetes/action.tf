variable "release" {
  type = string
}

action "validate_kubernetes" "migration" {
  config {
    timeout = "15m"

    cluster {
      config_path    = "~/.kube/config"
      config_context = "production"
    }
    object {
      kind      = "Job"
      namespace = "shop"
      name      = "migrate-${var.release}"
    }
  }
}

# Stands for a deployment. It starts only once the release's migration is complete.
resource "terraform_data" "shop" {
  input = var.release

  lifecycle {
    action_trigger {
      events  = [before_create, before_update]
      actions = [action.validate_kubernetes.migration]
    }
  }
}
