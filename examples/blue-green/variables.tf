variable "release" {
  description = "The release that is being rolled out."
  type        = string
}

variable "addresses" {
  description = "The addresses of this release's machines."
  type        = list(string)
}

variable "timeout" {
  description = "How long the release has to become healthy."
  type        = string
  default     = "5m"
}
