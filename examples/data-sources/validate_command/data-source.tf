# Warns at each plan and apply of machines that were left in maintenance mode.
check "in_service" {
  data "validate_command" "in_service" {
    hosts       = var.private_addresses
    working_dir = var.app_directory
    command     = "test ! -e maintenance"
    label       = "not in maintenance"
  }

  assert {
    condition     = data.validate_command.in_service.passed
    error_message = data.validate_command.in_service.report
  }
}
