variable "url" {
  description = "The health endpoint."
  type        = string
}

variable "release" {
  description = "A change in this runs the check again."
  type        = string
}

variable "bastion" {
  description = "A jump host. With null, the provider's are used, if it has any."
  type        = object({ host = string, user = optional(string), host_keys = optional(list(string)) })
  default     = null
}

variable "bastion_private_key" {
  description = "Its key. With null, the provider's ssh block decides."
  type        = string
  default     = null
  ephemeral   = true
}

resource "validate_http" "health" {
  url      = var.url
  triggers = { release = var.release }

  dynamic "bastion" {
    for_each = var.bastion[*]
    content {
      host        = bastion.value.host
      user        = bastion.value.user
      host_keys   = bastion.value.host_keys
      private_key = var.bastion_private_key
    }
  }
}

output "url" {
  description = "The endpoint. What refers to this waits for the check."
  value       = var.url
  depends_on  = [validate_http.health]
}
