# Stands for the machines of one batch.
resource "terraform_data" "machine" {
  count            = length(var.addresses)
  input            = var.addresses[count.index]
  triggers_replace = var.release

  lifecycle {
    # Without this, the machines of every batch are destroyed before the first check runs.
    create_before_destroy = true
  }
}

resource "validate_http" "healthy" {
  url      = "http://app.internal/version"
  hosts    = terraform_data.machine[*].output
  timeout  = var.timeout
  triggers = { machines = join(",", terraform_data.machine[*].id) }

  body { equals = var.release }
}
