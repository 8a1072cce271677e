# terraform.tfstate came from applying this. Both stand for what users have, so neither may change.

provider "validate" {
  ssh {
    user               = "root"
    private_key_file   = "id_ed25519"
    known_hosts_file   = "none"
    trust_on_first_use = true
  }
}

resource "validate_host" "this" {
  host         = "10.0.4.2"
  max_attempts = 1

  service {
    name       = "nginx"
    running    = true
    enabled    = true
    properties = { Type = "forking" }
  }
  kernel_module {
    name   = "printk"
    loaded = true
  }
  certificate {
    path           = "/etc/ssl/app.pem"
    min_days_valid = 30
    dns_names      = ["app.test"]
    issuer         = "app.test"
  }
}
