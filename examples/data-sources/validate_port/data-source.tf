# Stops the plan unless the cache, which another team runs, can be reached.
data "validate_port" "cache" {
  host = var.cache_address
  port = 6379

  lifecycle {
    postcondition {
      condition     = self.passed
      error_message = self.report
    }
  }
}
