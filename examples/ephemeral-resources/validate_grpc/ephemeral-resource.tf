# Every backend must report SERVING, and keep doing so for 30 seconds.
ephemeral "validate_grpc" "ready" {
  when      = terraform.applying
  hosts     = var.private_addresses
  port      = 50051
  plaintext = true
  hold_for  = "30s"
}

# Stands for a DNS record. It changes only once the check has passed in the same apply.
resource "terraform_data" "cutover" {
  input      = var.release
  depends_on = [ephemeral.validate_grpc.ready]
}
