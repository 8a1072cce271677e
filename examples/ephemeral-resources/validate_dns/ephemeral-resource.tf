# The name must resolve to the machines' addresses.
ephemeral "validate_dns" "ready" {
  when   = terraform.applying
  name   = "app.internal"
  values = var.private_addresses
}

# Stands for a DNS record. It changes only once the check has passed in the same apply.
resource "terraform_data" "cutover" {
  input      = var.release
  depends_on = [ephemeral.validate_dns.ready]
}
