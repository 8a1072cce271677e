variable "replica_host" {
  type = string
}

# An action takes no password, so this suits a server that asks for none.
action "validate_database" "replica_in_sync" {
  config {
    engine    = "redis"
    host      = var.replica_host
    plaintext = true
    query     = "INFO replication"

    result {
      json {
        path   = "$[0].master_link_status"
        equals = "up"
      }
    }
  }
}

# Stands for the record that readers use: it moves to a replica only once that
# has loaded its data and follows the primary.
resource "terraform_data" "read_endpoint" {
  input = var.replica_host

  lifecycle {
    action_trigger {
      events  = [before_create, before_update]
      actions = [action.validate_database.replica_in_sync]
    }
  }
}
