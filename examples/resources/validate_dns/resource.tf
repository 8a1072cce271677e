variable "record_id" {
  description = "The id of the DNS record that was just written."
  type        = string
}

variable "load_balancer_ips" {
  type = list(string)
}

# Each of the zone's own servers must give the new addresses before a
# certificate is ordered for the name. No cached "no" can hold this back.
resource "validate_dns" "published" {
  name          = "app.example.com"
  values        = var.load_balancer_ips
  authoritative = true
  interval      = "2s"
  triggers      = { record = var.record_id }
}

# Then wait for the old addresses to leave the caches of two public resolvers.
resource "validate_dns" "spread" {
  name     = "app.example.com"
  values   = var.load_balancer_ips
  servers  = ["1.1.1.1", "8.8.8.8"]
  interval = "10s"
  timeout  = "30m"
  triggers = { published = validate_dns.published.id }
}
