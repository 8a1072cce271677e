resource "validate_http" "health" {
  label    = "shop"
  url      = var.health_url
  recheck  = "on_drift"
  triggers = { release = var.release }
}

resource "validate_port" "admin_closed" {
  label     = "shop admin port is closed"
  host      = var.admin_address
  reachable = false
  recheck   = "on_drift"
}
