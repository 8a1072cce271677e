# The application's account must be able to log in.
ephemeral "validate_database" "ready" {
  when     = terraform.applying
  engine   = "postgres"
  host     = var.database_address
  username = "app"
  password = var.password
}

# Stands for a DNS record. It changes only once the check has passed in the same apply.
resource "terraform_data" "cutover" {
  input      = var.release
  depends_on = [ephemeral.validate_database.ready]
}
