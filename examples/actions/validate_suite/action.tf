variable "release" { type = string }
variable "canary" { type = string }

action "validate_suite" "smoke" {
  config {
    local      = true
    directory  = "${path.module}/smoke"
    command    = "pytest --junit-xml=junit.xml --ssh-config=\"$VALIDATE_SSH_CONFIG\" --hosts=ssh://canary"
    junit_file = "junit.xml"

    target {
      name = "canary"
      host = var.canary
    }
  }
}

# Stands for the resource that sends traffic to a release.
resource "terraform_data" "promotion" {
  input = var.release

  lifecycle {
    action_trigger {
      events  = [before_create, before_update]
      actions = [action.validate_suite.smoke]
    }
  }
}
