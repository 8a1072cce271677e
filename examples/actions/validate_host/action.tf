# Holds a deployment back until every machine can reach the database, and no backup runs.
action "validate_host" "ready" {
  config {
    hosts   = var.private_addresses
    timeout = "15m"

    connect {
      host = var.database_address
      port = 5432
    }
    process {
      name    = "pg_dump"
      running = false
    }
  }
}

# Stands for the deployment.
resource "terraform_data" "deployment" {
  input = var.release

  lifecycle {
    action_trigger {
      events  = [before_create, before_update]
      actions = [action.validate_host.ready]
    }
  }
}
