variable "database" {
  type = object({
    id      = string
    address = string
    ca_pem  = string
  })
}

variable "app_password" {
  type      = string
  sensitive = true
}

variable "schema_version" {
  type = number
}

variable "bastion" {
  type = object({
    host     = string
    host_key = string
  })
}

# The application is deployed only once its own account can log in to the
# private database, over verified TLS, and the migrations have run.
resource "validate_database" "app" {
  engine   = "postgres"
  host     = var.database.address
  username = "app"
  password = var.app_password
  database = "shop"
  query    = "SELECT max(version) AS version FROM schema_migrations"
  timeout  = "15m"
  triggers = { database = var.database.id }

  tls {
    ca_cert_pem = var.database.ca_pem
  }

  result {
    json {
      path = "$[0].version"
      min  = var.schema_version
    }
  }

  bastion {
    host      = var.bastion.host
    user      = "ubuntu"
    host_keys = [var.bastion.host_key]
  }
}
