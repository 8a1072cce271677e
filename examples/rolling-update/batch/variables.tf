variable "release" {
  description = "The release that is being rolled out."
  type        = string
}

variable "addresses" {
  description = "The addresses of this batch's machines."
  type        = list(string)
}

variable "timeout" {
  description = "How long the batch has to become healthy."
  type        = string
}
