# Each plan warns if a retired name comes back, even as an alias that leads
# nowhere and that somebody else could claim.
check "old_name_is_gone" {
  data "validate_dns" "legacy" {
    name   = "legacy.example.com"
    exists = false
  }

  assert {
    condition     = data.validate_dns.legacy.passed
    error_message = data.validate_dns.legacy.report
  }
}
