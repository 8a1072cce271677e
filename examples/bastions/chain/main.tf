provider "validate" {
  ssh {
    user             = var.ssh_user
    private_key_file = var.fleet_key_file
    known_hosts_file = var.known_hosts_file
  }
  bastion {
    host             = var.outer_address
    private_key_file = var.outer_key_file
    host_keys        = [var.outer_host_key]
  }
  bastion { host = var.inner_address }
}

# Dialled from the inner bastion.
resource "validate_port" "cache" {
  host     = var.cache_address
  port     = 6379
  triggers = { cache = var.cache_id }
}
