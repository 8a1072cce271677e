resource "validate_suite" "testinfra" {
  local      = true # the targets are reached through the provider's bastion
  directory  = "${path.module}/tests"
  junit_file = "junit.xml"
  triggers   = { release = var.release }

  command = <<-EOT
    pytest --junit-xml=junit.xml --connection=ssh \
      --ssh-config="$VALIDATE_SSH_CONFIG" \
      --hosts="$(echo "$VALIDATE_TARGETS" | tr ' ' ,)"
  EOT

  dynamic "target" {
    for_each = var.web_servers
    content {
      name = target.key
      host = target.value
    }
  }
}
