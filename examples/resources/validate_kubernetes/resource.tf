variable "revision" {
  description = "The Helm release's revision."
  type        = string
}

# Every Deployment of the release must have finished its rollout, and the
# load balancer must have an address.
resource "validate_kubernetes" "shop" {
  triggers = { revision = var.revision }

  cluster {
    config_path    = "~/.kube/config"
    config_context = "production"
  }

  object {
    kind      = "Deployment"
    namespace = "shop"
    selector  = "app.kubernetes.io/instance=shop"
  }
  object {
    kind      = "Service"
    namespace = "shop"
    name      = "front"
    capture {
      name      = "address"
      json_path = "$.status.loadBalancer.ingress[0].hostname"
    }
  }
}

output "address" {
  value = validate_kubernetes.shop.values["address"]
}
