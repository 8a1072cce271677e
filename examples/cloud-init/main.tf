resource "validate_host" "booted" {
  host     = var.private_address
  timeout  = "15m"
  triggers = { instance = var.instance_id }

  system { cloud_init_done = true }
  service { name = "nginx" }
  port { number = 80 }
}
