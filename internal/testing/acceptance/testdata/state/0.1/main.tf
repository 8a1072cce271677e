# terraform.tfstate came from applying this. Both stand for what users have, so neither may change.

provider "validate" {
  ssh {
    user               = "root"
    private_key_file   = "id_ed25519"
    known_hosts_file   = "none"
    trust_on_first_use = true
  }
}

resource "validate_http" "this" {
  url                = "https://app.test:8443/health"
  hosts              = ["127.0.0.1", "127.0.0.1:8443"]
  method             = "POST"
  headers            = { Accept = "application/json" }
  request_body       = "ping"
  follow_redirects   = true
  status_codes       = [200, 204]
  max_response_time  = "5s"
  min_passing        = 1
  parallelism        = 5
  triggers           = { release = "v1" }
  timeout            = "1m"
  attempt_timeout    = "8s"
  interval           = "50ms"
  consecutive_passes = 2
  max_attempts       = 9
  on_failure         = "fail"
  recheck            = "on_change"
  label              = "health"
  sensitive          = false
  store_output       = true

  bastion {
    host            = "127.0.0.1"
    port            = 2222
    connect_timeout = "20s"
  }
  basic_auth { username = "app" }
  tls { ca_cert_pem = file("ca.pem") }
  header {
    name     = "Content-Type"
    contains = ["text"]
  }
  body {
    not_contains = ["error"]
    matches      = ["ok"]
    not_matches  = ["^fail"]
    json {
      path   = "$.status"
      equals = "ok"
    }
    json {
      path = "$.load"
      min  = 0.1
      max  = 9007199254740993
    }
  }
}

resource "validate_port" "this" {
  host   = "127.0.0.1"
  port   = 2222
  send   = "SSH-2.0-probe\r\n"
  direct = true
  response { contains = ["SSH-2.0"] }
}

resource "validate_command" "this" {
  local        = true
  command      = "cat; echo \"$GREETING\" >&2"
  interpreter  = ["/bin/sh", "-c"]
  environment  = { GREETING = "grüß" }
  working_dir  = "/"
  stdin        = "text"
  exit_codes   = [0]
  recheck      = "on_drift"
  store_output = true
  stdout { equals = "text" }
  stderr { equals = "grüß" }
}

resource "validate_host" "this" {
  host         = "127.0.0.1"
  max_attempts = 1
  sudo         = true
  ssh { port = 2222 }

  file {
    path        = "/etc/passwd"
    type        = "file"
    mode        = "0644"
    owner       = "root"
    min_size    = 1
    readable_by = ["root"]
    content { contains = ["root"] }
  }
  package {
    name    = "dpkg"
    version = ">= 1"
  }
  port { number = 2222 }
  process {
    name      = "sshd"
    min_count = 1
  }
  user {
    name   = "root"
    uid    = 0
    groups = ["root"]
  }
  group { name = "root" }
  mount { path = "/proc" }
  sysctl {
    name  = "kernel.ostype"
    value = "Linux"
  }
  interface { name = "lo" }
  route {
    destination = "192.0.2.0/24"
    exists      = false
  }
  cron {
    entry  = "* * * * * true"
    exists = false
  }
  system { os_id = "debian" }
  connect {
    host = "127.0.0.1"
    port = 8443
  }
  http {
    url = "https://127.0.0.1:8443/"
    tls { insecure = true }
  }
  command {
    label   = "truth"
    command = "true"
  }
}

resource "validate_dns" "this" {
  name    = "app.test"
  values  = ["192.0.2.1"]
  servers = ["127.0.0.1"]
}

resource "validate_tls" "this" {
  host           = "127.0.0.1"
  port           = 8443
  min_days_valid = 1
  dns_names      = ["app.test"]
  min_version    = "1.2"
  tls {
    ca_cert_pem = file("ca.pem")
    server_name = "app.test"
  }
}

resource "validate_grpc" "this" {
  host      = "127.0.0.1"
  port      = 50051
  plaintext = true
}

resource "validate_database" "this" {
  engine       = "redis"
  host         = "127.0.0.1"
  plaintext    = true
  query        = "DBSIZE"
  store_output = true
  result { contains = ["0"] }
}

resource "validate_suite" "this" {
  host       = "127.0.0.1:2222"
  directory  = "suite"
  command    = "sh run.sh"
  junit_file = "report.xml"
  target {
    host   = "127.0.0.2"
    name   = "web"
    groups = ["app"]
    vars   = { role = "front" }
  }
}
