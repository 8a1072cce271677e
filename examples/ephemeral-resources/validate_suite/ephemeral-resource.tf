# The smoke tests must pass on every machine.
ephemeral "validate_suite" "ready" {
  when      = terraform.applying
  hosts     = var.private_addresses
  directory = "${path.module}/tests"
  command   = "./smoke.sh"
}

# Stands for a DNS record. It changes only once the check has passed in the same apply.
resource "terraform_data" "cutover" {
  input      = var.release
  depends_on = [ephemeral.validate_suite.ready]
}
