# The service must name the new release.
ephemeral "validate_http" "ready" {
  when = terraform.applying
  url  = var.health_url

  body {
    json {
      path   = "$.release"
      equals = var.release
    }
  }
}

# Stands for a DNS record. It changes only once the check has passed in the same apply.
resource "terraform_data" "cutover" {
  input      = var.release
  depends_on = [ephemeral.validate_http.ready]
}
