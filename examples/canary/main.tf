# Stands for the machines or tasks of a release, which get no users' traffic yet.
resource "terraform_data" "release" {
  input            = var.address
  triggers_replace = var.release

  lifecycle {
    create_before_destroy = true
  }
}

# 38 of every 40 requests succeed, and quickly, in all but two samples of the hold.
resource "validate_http" "sampled" {
  url          = "http://app.internal/orders"
  host         = terraform_data.release.output
  hold_for     = var.hold_for
  max_failures = 2
  triggers     = { release = terraform_data.release.id }

  sample {
    requests    = 40
    min_passing = 38
    p95         = var.p95
  }
}

locals {
  requests = "sum(rate(http_requests_total{release='${var.release}'}[${var.window}]))"
  errors   = "sum(rate(http_requests_total{release='${var.release}',code=~'5..'}[${var.window}]))"
  # Until the first error there may be no series of errors, so "or" supplies a zero.
  error_rate = "(${local.errors} or vector(0)) / ${local.requests}"
}

# The release's own error rate stays under 1% for as long.
resource "validate_http" "error_rate" {
  url      = "${var.prometheus_url}/api/v1/query?query=${urlencode(local.error_rate)}"
  hold_for = var.hold_for
  triggers = { release = terraform_data.release.id }

  body {
    json {
      path = "$.data.result[*].value[1]"
      max  = 0.01
    }
  }
}

# Stands for a load balancer's rule.
resource "terraform_data" "traffic" {
  input      = terraform_data.release.output
  depends_on = [validate_http.sampled, validate_http.error_rate]
}
