# The release must be unpacked on every machine.
ephemeral "validate_command" "ready" {
  when        = terraform.applying
  hosts       = var.private_addresses
  working_dir = var.app_directory
  command     = "cat RELEASE"

  stdout { equals = var.release }
}

# Stands for a DNS record. It changes only once the check has passed in the same apply.
resource "terraform_data" "cutover" {
  input      = var.release
  depends_on = [ephemeral.validate_command.ready]
}
