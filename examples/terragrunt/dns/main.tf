# A resource, since a data source would dial the mock address at plan.
resource "validate_port" "app" {
  host    = var.address
  recheck = "on_drift"
}

# Stands for a DNS record.
resource "terraform_data" "record" {
  input      = var.address
  depends_on = [validate_port.app]
}
