# nginx must run and listen on every machine.
ephemeral "validate_host" "ready" {
  when  = terraform.applying
  hosts = var.private_addresses

  service { name = "nginx" }
  port { number = 80 }
}

# Stands for a DNS record. It changes only once the check has passed in the same apply.
resource "terraform_data" "cutover" {
  input      = var.release
  depends_on = [ephemeral.validate_host.ready]
}
