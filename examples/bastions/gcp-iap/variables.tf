variable "instance_name" {
  description = "The name of a machine that IAP reaches."
  type        = string
}

variable "ssh_user" {
  description = "The user to log in as."
  type        = string
}

variable "project" {
  description = "Its project."
  type        = string
}

variable "zone" {
  description = "Its zone."
  type        = string
}
