variable "private_addresses" {
  description = "The addresses of the machines."
  type        = list(string)
}

variable "certificate_path" {
  description = "Where the machines keep their certificate."
  type        = string
}
