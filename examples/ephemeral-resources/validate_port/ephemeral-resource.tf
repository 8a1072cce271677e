# Every machine must accept connections on port 80.
ephemeral "validate_port" "ready" {
  when  = terraform.applying
  hosts = var.private_addresses
  port  = 80
}

# Stands for a DNS record. It changes only once the check has passed in the same apply.
resource "terraform_data" "cutover" {
  input      = var.release
  depends_on = [ephemeral.validate_port.ready]
}
