variable "verification_token" {
  type = string
}

action "validate_dns" "ownership" {
  config {
    name          = "_verify.example.com"
    type          = "TXT"
    includes      = [var.verification_token]
    authoritative = true
    interval      = "2s"
  }
}

# Stands for a custom domain at a vendor, which looks for the token only once.
resource "terraform_data" "custom_domain" {
  input = var.verification_token

  lifecycle {
    action_trigger {
      events  = [before_create, before_update]
      actions = [action.validate_dns.ownership]
    }
  }
}
