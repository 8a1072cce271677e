variable "release" {
  description = "The release that is being rolled out."
  type        = string
}

variable "cache_address" {
  description = "The address of the cache."
  type        = string
}
