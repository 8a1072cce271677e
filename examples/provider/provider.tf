terraform {
  required_providers {
    validate = { source = "terraformprovidervalidate/validate" }
  }
}

# Optional. It sets defaults for every check.
provider "validate" {
  ssh {
    user               = var.ssh_user
    private_key_file   = "~/.ssh/id_ed25519"
    trust_on_first_use = true # New machines, whose host keys nobody knows yet.
  }
  bastion { host = var.bastion_address }
}

# Asks each machine, through the bastion, until all answer with a 2xx status.
resource "validate_http" "health" {
  url      = "http://app.internal/health"
  hosts    = var.private_addresses
  triggers = { release = var.release }
}

# Stands for a DNS record. It changes only once the check has passed.
resource "terraform_data" "cutover" {
  input      = var.release
  depends_on = [validate_http.health]
}
