variable "cache_address" {
  description = "The address of the cache."
  type        = string
}
