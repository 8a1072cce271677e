variable "release" {
  description = "The release that is being rolled out."
  type        = string
}

variable "private_addresses" {
  description = "The addresses of the machines."
  type        = list(string)
}

variable "database_address" {
  description = "The database's name or address, as the machines know it."
  type        = string
}
