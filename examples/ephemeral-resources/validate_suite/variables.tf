variable "release" {
  description = "The release that is being rolled out."
  type        = string
}

variable "private_addresses" {
  description = "The addresses of the machines."
  type        = list(string)
}
