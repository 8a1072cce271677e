variable "release" {
  description = "The release that is being rolled out."
  type        = string
}
