# The rollout must have finished, and its pods must then stay up for 30 seconds.
ephemeral "validate_kubernetes" "front" {
  when     = terraform.applying
  hold_for = "30s"

  cluster {
    config_path    = "~/.kube/config"
    config_context = "production"
  }
  object {
    kind      = "Deployment"
    namespace = "shop"
    name      = "front"
  }
}

# Stands for a DNS record. It changes only once the check has passed in the same apply.
resource "terraform_data" "cutover" {
  input      = var.release
  depends_on = [ephemeral.validate_kubernetes.front]
}
