resource "validate_suite" "serverspec" {
  host          = var.bastion # where rspec runs
  directory     = "${path.module}/tests"
  forward_agent = true
  junit_file    = "reports/*.xml"
  triggers      = { release = var.release }

  command = <<-EOT
    status=0
    for name in $VALIDATE_TARGETS; do
      TARGET_HOST=$name rspec --format progress \
        --format RspecJunitFormatter --out "reports/$name.xml" || status=$?
    done
    exit $status
  EOT

  dynamic "target" {
    for_each = var.web_servers
    content {
      name = target.key
      host = target.value
    }
  }
}
