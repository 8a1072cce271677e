# The release must be unpacked on every machine. A line that fails ends the command.
resource "validate_command" "installed" {
  hosts       = var.private_addresses
  working_dir = var.app_directory
  triggers    = { release = var.release }

  command = <<-EOT
    test ! -e maintenance
    cat RELEASE
  EOT

  stdout { equals = var.release }
}
