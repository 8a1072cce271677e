# The cache must answer, not merely accept a connection.
resource "validate_port" "cache" {
  host     = var.cache_address
  port     = 6379
  send     = "PING\r\n"
  triggers = { cache = var.cache_id }

  response { contains = ["+PONG"] }
}

# It must also be out of reach of the machine that runs Terraform.
resource "validate_port" "cache_is_private" {
  host       = var.cache_address
  port       = 6379
  reachable  = false
  direct     = true
  triggers   = { cache = var.cache_id }
  depends_on = [validate_port.cache] # Before the cache is up, this proves nothing.
}
