variable "release" {
  description = "The release that is being rolled out."
  type        = string
}

variable "health_url" {
  description = "The health endpoint of the service."
  type        = string
}
