variable "certificate_id" {
  description = "The id of the certificate that was just installed."
  type        = string
}

variable "load_balancer_ips" {
  type = list(string)
}

# Before DNS moves, each new load balancer must serve a complete, lasting
# certificate for the public name, and refuse TLS 1.1 and older.
resource "validate_tls" "edge" {
  hosts          = var.load_balancer_ips
  dns_names      = ["example.com", "www.example.com"]
  min_days_valid = 30
  min_version    = "1.2"
  triggers       = { certificate = var.certificate_id }

  tls {
    server_name = "www.example.com"
  }
}
