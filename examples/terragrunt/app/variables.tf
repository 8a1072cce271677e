variable "release" {
  description = "The release that is being rolled out."
  type        = string
}

variable "address" {
  description = "The host:port of the service."
  type        = string
}

variable "timeout" {
  description = "How long the release has to become healthy."
  type        = string
  default     = "5m"
}
