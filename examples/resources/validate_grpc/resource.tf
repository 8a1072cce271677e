variable "release" {
  type = string
}

variable "backend_ips" {
  type = list(string)
}

variable "internal_ca_pem" {
  type = string
}

# Every backend must report the orders service as SERVING three times running
# before it is given traffic.
resource "validate_grpc" "orders" {
  hosts              = var.backend_ips
  port               = 50051
  service            = "shop.v1.Orders"
  consecutive_passes = 3
  triggers           = { release = var.release }

  tls {
    ca_cert_pem = var.internal_ca_pem
    server_name = "orders.internal"
  }
}
