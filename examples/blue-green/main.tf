# Stands for a group of machines that each release replaces.
resource "terraform_data" "fleet" {
  input            = var.addresses
  triggers_replace = var.release

  lifecycle {
    create_before_destroy = true
  }
}

resource "validate_http" "healthy" {
  url         = "http://app.internal/version"
  hosts       = terraform_data.fleet.output
  min_passing = ceil(length(var.addresses) * 2 / 3)
  timeout     = var.timeout
  triggers    = { fleet = terraform_data.fleet.id }

  body { equals = var.release }
}

# Stands for a load balancer's rule. It refers to the fleet, so the old fleet is
# destroyed only after the rule has moved, and the rule waits for the check.
resource "terraform_data" "traffic" {
  input      = terraform_data.fleet.output
  depends_on = [validate_http.healthy]
}
