variable "api_url" { type = string }

# Warns at every plan and apply if the API's contract tests fail.
check "api_contract" {
  data "validate_suite" "contract" {
    local       = true
    directory   = "${path.module}/contract"
    command     = "pytest --junit-xml=junit.xml"
    junit_file  = "junit.xml"
    environment = { API_URL = var.api_url }
  }

  assert {
    condition     = data.validate_suite.contract.passed
    error_message = data.validate_suite.contract.report
  }
}
