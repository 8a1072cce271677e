# Every machine must serve a certificate that is valid for two more weeks.
ephemeral "validate_tls" "ready" {
  when           = terraform.applying
  hosts          = var.private_addresses
  min_days_valid = 14

  tls { server_name = "app.example.com" }
}

# Stands for a DNS record. It changes only once the check has passed in the same apply.
resource "terraform_data" "cutover" {
  input      = var.release
  depends_on = [ephemeral.validate_tls.ready]
}
