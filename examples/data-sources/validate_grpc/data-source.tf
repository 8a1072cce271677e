# Each plan warns if the public API is not serving.
check "api_is_serving" {
  data "validate_grpc" "api" {
    host = "api.example.com:443"
  }

  assert {
    condition     = data.validate_grpc.api.passed
    error_message = data.validate_grpc.api.report
  }
}
