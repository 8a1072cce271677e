variable "private_address" {
  description = "The address of the machine."
  type        = string
}

variable "instance_id" {
  description = "The id of the machine."
  type        = string
}
