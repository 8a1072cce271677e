variable "release" {
  description = "The release that is being rolled out."
  type        = string
}

variable "health_url" {
  description = "The URL of the service's health endpoint."
  type        = string
}
