resource "validate_suite" "ansible" {
  local      = true
  directory  = "${path.module}/tests"
  command    = "ansible-playbook -i \"$VALIDATE_INVENTORY\" verify.yml"
  junit_file = "reports/*.xml" # Ansible puts the time in the name
  triggers   = { release = var.release }

  environment = {
    ANSIBLE_CALLBACKS_ENABLED = "junit"
    JUNIT_OUTPUT_DIR          = "reports"
    JUNIT_HIDE_TASK_ARGUMENTS = "true"
  }

  dynamic "target" {
    for_each = var.web_servers
    content {
      name   = target.key
      host   = target.value
      groups = ["web"]
      vars   = { release = var.release }
    }
  }
}
