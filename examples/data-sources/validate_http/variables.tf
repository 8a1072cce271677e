variable "health_url" {
  description = "The health endpoint of the service."
  type        = string
}
