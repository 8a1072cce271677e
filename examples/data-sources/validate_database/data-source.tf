variable "monitor_password" {
  type      = string
  sensitive = true
}

# Each plan warns if the primary has been left read-only, as after a failover.
check "primary_is_writable" {
  data "validate_database" "primary" {
    engine   = "mysql"
    host     = "db.example.com"
    username = "monitor"
    password = var.monitor_password
    query    = "SELECT @@global.read_only AS read_only"

    result {
      json {
        path   = "$[0].read_only"
        equals = 0
      }
    }
  }

  assert {
    condition     = data.validate_database.primary.passed
    error_message = data.validate_database.primary.report
  }
}
