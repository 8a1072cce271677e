variable "bastion" { type = string }
variable "database" { type = object({ private_ip = string, host_key = string }) }

data "validate_inventory" "database" {
  bastion {
    host = var.bastion
    user = "jump"
  }

  target {
    name      = "db"
    host      = var.database.private_ip
    user      = "admin"
    host_keys = [var.database.host_key]
    groups    = ["postgres"]
    vars      = { role = "primary" }
  }
}

# terraform output -raw ssh_config > ssh_config && ssh -F ssh_config db
output "ssh_config" {
  value = data.validate_inventory.database.ssh_config
}

# terraform output -raw inventory > inventory.yml && ansible -i inventory.yml postgres -m ping
output "inventory" {
  value = data.validate_inventory.database.ansible_inventory
}
