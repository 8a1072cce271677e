variable "ssh_user" {
  description = "The user to log in as."
  type        = string
}

variable "fleet_key_file" {
  description = "The key for the inner bastion and the machines."
  type        = string
}

variable "known_hosts_file" {
  description = "Their host keys."
  type        = string
}

variable "outer_address" {
  description = "The public bastion."
  type        = string
}

variable "outer_key_file" {
  description = "The key for it."
  type        = string
}

variable "outer_host_key" {
  description = "Its host key or fingerprint."
  type        = string
}

variable "inner_address" {
  description = "The bastion behind it."
  type        = string
}

variable "cache_address" {
  description = "The address of the cache."
  type        = string
}

variable "cache_id" {
  description = "The id of the machine or cluster."
  type        = string
}
