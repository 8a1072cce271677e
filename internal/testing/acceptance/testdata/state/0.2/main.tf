# terraform.tfstate came from applying this. Both stand for what users have, so neither may change.

provider "validate" {
  recheck = "on_change"
}

resource "validate_command" "this" {
  hold_for     = "100ms"
  max_failures = 1
  max_attempts = 2
  store_output = true
  host         = "10.0.4.2"
  command      = "echo text"
  shell        = "sh"
  ssh {
    user               = "root"
    private_key_file   = "id_ed25519"
    known_hosts_file   = "none"
    trust_on_first_use = true
    legacy_algorithms  = true
  }
}

resource "validate_database" "this" {
  hold_for     = "100ms"
  max_failures = 1
  max_attempts = 2
  store_output = true
  host         = "10.0.8.2"
  engine       = "redis"
  plaintext    = true
  query        = "DBSIZE"
}

resource "validate_dns" "this" {
  hold_for     = "100ms"
  max_failures = 1
  max_attempts = 2
  store_output = true
  name         = "app.test"
  servers      = ["10.0.12.2"]
}

resource "validate_grpc" "this" {
  hold_for     = "100ms"
  max_failures = 1
  max_attempts = 2
  store_output = true
  host         = "10.0.16.2:50051"
  plaintext    = true
}

resource "validate_host" "this" {
  hold_for     = "100ms"
  max_failures = 1
  max_attempts = 2
  store_output = true
  local        = true
  files {
    label    = "files"
    paths    = ["/etc/passw*"]
    max_mode = "0644"
  }
  setting {
    path   = "/etc/os-release"
    format = "env"
    key    = "ID"
    equals = "debian"
  }
  users {
    unique_uids = true
  }
  listeners {
    only_tcp = [22]
  }
  firewall {
    chain  = "input"
    policy = "drop"
    waive {
      reason = "Not yet."
      until  = "2999-12-31"
    }
  }
  container {
    name       = "app"
    if_present = true
    waive { reason = "Optional." }
  }
}

resource "validate_http" "this" {
  hold_for     = "100ms"
  max_failures = 1
  max_attempts = 2
  store_output = true
  url          = "http://127.0.0.1:37439/health"

  secret_headers = { X-Token = "{{date}}" }
  http_version   = "1.1"
  step {
    url = "http://127.0.0.1:37439/health"
    capture {
      name   = "date"
      header = "Date"
    }
  }
  sample {
    requests    = 4
    min_passing = 3
    p95         = "5s"
  }
}

resource "validate_kubernetes" "this" {
  hold_for     = "100ms"
  max_failures = 1
  max_attempts = 2
  store_output = true
  cluster {
    host                   = "https://127.0.0.1:39147"
    cluster_ca_certificate = "-----BEGIN CERTIFICATE-----\nMIIBkzCCATqgAwIBAgIUUm5P2Wz8TqIq64ZdBBDz9uUKmuAwCgYIKoZIzj0EAwIw\nKDEUMBIGA1UEChMLY2x1c3RlciBPcmcxEDAOBgNVBAMTB2NsdXN0ZXIwHhcNMjcw\nMTA0MTcwMDE2WhcNMzcwMTA0MTgwMDE2WjAoMRQwEgYDVQQKEwtjbHVzdGVyIE9y\nZzEQMA4GA1UEAxMHY2x1c3RlcjBZMBMGByqGSM49AgEGCCqGSM49AwEHA0IABB7k\nVh7dbN/wKnFV6/sND1D9hGdJvzWvSHIAny4pmiqDa8GdcJdel5pvEDLO+m44vr2S\na3hjNS++9DDRYiv7LpKjQjBAMA4GA1UdDwEB/wQEAwICBDAPBgNVHRMBAf8EBTAD\nAQH/MB0GA1UdDgQWBBQextlZ7GJlEcld0QGgUUIXbZYq3TAKBggqhkjOPQQDAgNH\nADBEAiA7RRHLCRSVCxLwJ2coe7QcGUzGZFUnKs0teIhj3tt1jwIgMb7aKq+kIUN0\n6p/Y+NZHY7nk9ijtUbFD3vQBbMlxqJU=\n-----END CERTIFICATE-----\n"
    token                  = "W7AEUYVOGQIBJFX6U3N6BVKP2X"
  }
  object {
    kind      = "ConfigMap"
    namespace = "default"
    name      = "app"
    capture {
      name      = "release"
      json_path = "$.data.release"
    }
  }
}

resource "validate_port" "this" {
  hold_for     = "100ms"
  max_failures = 1
  max_attempts = 2
  store_output = true
  host         = "127.0.0.1:36631"
}

resource "validate_suite" "this" {
  hold_for     = "100ms"
  max_failures = 1
  max_attempts = 2
  store_output = true
  local        = true
  directory    = "suite"
  command      = "cat file"
}

resource "validate_tls" "this" {
  hold_for     = "100ms"
  max_failures = 1
  max_attempts = 2
  store_output = true
  host         = "127.0.0.1:33681"
  tls {
    ca_cert_pem = <<PEM
-----BEGIN CERTIFICATE-----
MIIBiDCCAS6gAwIBAgIURUwsHc07/AqIdRuA9MSLA7v1XNcwCgYIKoZIzj0EAwIw
IjERMA8GA1UEChMIUm9vdCBPcmcxDTALBgNVBAMTBFJvb3QwHhcNMjcwMTA0MTcw
MDE2WhcNMzcwMTA0MTgwMDE2WjAiMREwDwYDVQQKEwhSb290IE9yZzENMAsGA1UE
AxMEUm9vdDBZMBMGByqGSM49AgEGCCqGSM49AwEHA0IABOXy2x1Nc1og9m3W9nbB
jpkWg8VaN3UZdUiaVK24ywrd0Bl0c1Cq2ICalRBoni6266/xY98MC78QJCT4xiVn
w0ajQjBAMA4GA1UdDwEB/wQEAwICBDAPBgNVHRMBAf8EBTADAQH/MB0GA1UdDgQW
BBQxhq/8+25LhgTSadqbnGiq7u8SnDAKBggqhkjOPQQDAgNIADBFAiAal3X63vqU
+R4B019btM93Y59R+w96Hugf3CgHoIxW3AIhAM45lyCTeJ4UYoKiYXVdfz5IQqOz
LaTz6gZ3sjvGTSVY
-----END CERTIFICATE-----
PEM

  }
}
