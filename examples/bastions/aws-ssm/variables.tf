variable "instance_id" {
  description = "The id of a machine that Session Manager reaches."
  type        = string
}

variable "region" {
  description = "Its region."
  type        = string
}
