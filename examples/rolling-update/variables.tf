variable "release" {
  description = "The release that is being rolled out."
  type        = string
}

variable "batches" {
  description = "The addresses of the machines, in three batches."
  type        = list(list(string))
}

variable "timeout" {
  description = "How long each batch has to become healthy."
  type        = string
  default     = "5m"
}
