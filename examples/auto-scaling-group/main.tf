resource "validate_http" "rolled_out" {
  url                = var.health_url
  timeout            = "20m"
  interval           = "250ms"
  consecutive_passes = 10 * var.desired_capacity
  triggers           = { launch_template = var.launch_template_version }

  body {
    json {
      path   = "$.release"
      equals = var.release
    }
  }
}
