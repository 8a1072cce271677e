variable "private_address" {
  description = "The name or address of the machine, as its certificate gives it."
  type        = string
}

variable "instance_id" {
  description = "The id of the machine."
  type        = string
}

variable "password" {
  description = "The administrator's password."
  type        = string
  sensitive   = true
}

variable "ca_cert_pem" {
  description = "The authority that issued the certificate of the machine's WinRM listener."
  type        = string
}
