variable "address" {
  description = "The host:port of the service."
  type        = string
}
