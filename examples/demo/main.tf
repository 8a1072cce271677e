# "make demo" starts the machines that this needs, and applies it three times.

provider "validate" {
  bastion {
    host             = var.bastion.host
    port             = var.bastion.port
    host_keys        = [var.bastion.host_key]
    private_key_file = var.bastion.private_key_file
  }
  ssh {
    user = "deploy"
  }
}

resource "validate_port" "listening" {
  host     = var.server.host
  port     = var.app.port
  triggers = { release = var.release }
}

resource "validate_command" "installed" {
  host        = var.server.host
  command     = "cat RELEASE"
  working_dir = var.app.directory
  triggers    = { release = var.release }

  ssh {
    port             = var.server.port
    host_keys        = [var.server.host_key]
    private_key_file = var.server.private_key_file
  }
  stdout { equals = var.release }
}

resource "validate_http" "healthy" {
  depends_on = [validate_port.listening]

  url      = "http://${var.server.host}:${var.app.port}/health"
  hold_for = "3s"
  timeout  = var.timeout
  triggers = { release = var.release }

  body {
    json {
      path   = "$.status"
      equals = "ok"
    }
  }
}

# Stands for a DNS record or a load balancer rule.
resource "terraform_data" "cutover" {
  depends_on       = [validate_command.installed, validate_http.healthy]
  triggers_replace = var.release

  provisioner "local-exec" {
    command     = "echo \"$RELEASE\" >live"
    environment = { RELEASE = var.release }
    quiet       = true
  }

  # Without this, the old one would be destroyed before the checks run.
  lifecycle {
    create_before_destroy = true
  }
}
