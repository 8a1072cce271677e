data "validate_inventory" "web" {
  dynamic "target" {
    for_each = var.web_servers
    content {
      name   = target.key
      host   = target.value
      groups = ["web"]
    }
  }
}

output "ssh_config" {
  value = data.validate_inventory.web.ssh_config
}

output "ansible_inventory" {
  value = data.validate_inventory.web.ansible_inventory
}
