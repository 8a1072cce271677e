# Warns at each plan and apply while the service is unhealthy, and blocks nothing.
check "health" {
  data "validate_http" "health" {
    url               = var.health_url
    max_response_time = "2s"
  }

  assert {
    condition     = data.validate_http.health.passed
    error_message = data.validate_http.health.report
  }
}
