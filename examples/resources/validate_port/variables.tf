variable "cache_address" {
  description = "The address of the cache."
  type        = string
}

variable "cache_id" {
  description = "The id of the machine or cluster."
  type        = string
}
