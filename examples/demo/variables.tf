variable "release" {
  description = "The release that is being rolled out."
  type        = string
}

variable "timeout" {
  description = "How long the release has to become healthy."
  type        = string
}

variable "bastion" {
  description = "The jump host."
  type        = object({ host = string, port = number, host_key = string, private_key_file = string })
}

variable "server" {
  description = "The machine behind the bastion, and its SSH server."
  type        = object({ host = string, port = number, host_key = string, private_key_file = string })
}

variable "app" {
  description = "The service on that machine."
  type        = object({ port = number, directory = string })
}
