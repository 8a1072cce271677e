variable "frontend_release" {
  type = string
}

action "validate_grpc" "payments" {
  config {
    host      = "payments.internal:50051"
    plaintext = true
    timeout   = "1m"
  }
}

# Stands for a deployment: the frontend rolls only while the service that it
# calls is healthy.
resource "terraform_data" "frontend" {
  input = var.frontend_release

  lifecycle {
    action_trigger {
      events  = [before_create, before_update]
      actions = [action.validate_grpc.payments]
    }
  }
}
