# Each pod behind the Service must serve the new release.
resource "validate_http" "front" {
  url      = "http://shop.example.com/version"
  triggers = { release = var.release }

  pods {
    namespace = "shop"
    service   = "front"
    min_count = 2
  }
  body {
    contains = [var.release]
  }
}
