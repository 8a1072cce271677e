# Stands for aws_eks_cluster. Its address is not known until it has been made.
resource "terraform_data" "cluster" {
  input = var.cluster
}

provider "validate" {
  cluster {
    host                   = terraform_data.cluster.output.endpoint
    cluster_ca_certificate = base64decode(terraform_data.cluster.output.certificate_authority)
    exec {
      command = "aws"
      args    = ["eks", "get-token", "--cluster-name", terraform_data.cluster.output.name, "--output", "json"]
    }
  }
}

# With no object, this waits until the API server is ready and accepts the credentials.
resource "validate_kubernetes" "api" {
  triggers = { cluster = terraform_data.cluster.id }
}

# Stands for helm_release.
resource "terraform_data" "shop" {
  input      = var.revision
  depends_on = [validate_kubernetes.api]
}

resource "validate_kubernetes" "shop" {
  triggers = { revision = terraform_data.shop.output }
  timeout  = "10m"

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

# Stands for aws_route53_record.
resource "terraform_data" "record" {
  input = validate_kubernetes.shop.values["address"]
}
