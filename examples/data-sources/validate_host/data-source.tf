# Warns at each plan and apply of a disk that is filling up, or a certificate that renewal has missed.
check "upkeep" {
  data "validate_host" "upkeep" {
    hosts = var.private_addresses

    mount {
      path             = "/"
      max_used_percent = 90
    }
    certificate {
      path           = var.certificate_path
      min_days_valid = 14
    }
    file {
      path   = "/run/reboot-required"
      exists = false
    }
  }

  assert {
    condition     = data.validate_host.upkeep.passed
    error_message = data.validate_host.upkeep.report
  }
}
