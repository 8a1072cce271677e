# Each web server is audited when it is made or replaced, before it gets traffic.
resource "validate_host" "web" {
  hosts    = values(var.web_servers)
  sudo     = true
  triggers = { instances = join(",", keys(var.web_servers)) }

  package {
    name    = "nginx"
    version = ">= 1.22, < 2"
  }
  package {
    name      = "telnetd"
    installed = false
  }
  service {
    name    = "nginx"
    enabled = true
  }
  process {
    name = "nginx"
    user = "www-data"
  }
  file {
    path  = "/etc/nginx/nginx.conf"
    mode  = "0644"
    owner = "root"
    content {
      matches     = ["^\\s*gzip on;"]
      not_matches = ["^\\s*autoindex on;"]
    }
  }

  dynamic "port" {
    for_each = [22, 80]
    content {
      number = port.value
    }
  }

  http {
    url = "http://localhost/"
  }
  command {
    label   = "nginx configuration"
    command = "nginx -t"
  }
}
