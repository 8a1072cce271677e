# Each plan warns once automatic renewal is overdue.
check "certificate_is_renewed" {
  data "validate_tls" "www" {
    host           = "www.example.com"
    issuer         = "Let's Encrypt"
    min_days_valid = 14
  }

  assert {
    condition     = data.validate_tls.www.passed
    error_message = data.validate_tls.www.report
  }
}
