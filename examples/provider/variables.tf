variable "release" {
  description = "The release that is being rolled out."
  type        = string
}

variable "ssh_user" {
  description = "The user to log in as."
  type        = string
}

variable "bastion_address" {
  description = "The public address of the bastion."
  type        = string
}

variable "private_addresses" {
  description = "The addresses of the machines."
  type        = list(string)
}
