variable "bastion" { type = string }
variable "database" { type = object({ id = string, private_ip = string }) }

# Runs a serverspec repository on the bastion, against a private machine.
resource "validate_suite" "database" {
  host          = var.bastion
  directory     = "${path.module}/serverspec"
  command       = "rspec --format RspecJunitFormatter --out junit.xml"
  junit_file    = "junit.xml"
  environment   = { TARGET_HOST = "db" }
  forward_agent = true
  triggers      = { instance = var.database.id }

  ssh {
    user             = "admin"
    private_key_file = "~/.ssh/id_ed25519"
  }

  target {
    name = "db"
    host = var.database.private_ip
  }
}
