variable "cluster" {
  description = "The cluster's name, its API server's URL, and its certificate authority in base64."
  type        = object({ name = string, endpoint = string, certificate_authority = string })
}

variable "revision" {
  description = "The Helm release's revision."
  type        = string
}
