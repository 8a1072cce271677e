variable "release" {
  description = "The release that is being rolled out."
  type        = string
}

variable "address" {
  description = "The address of this release's canary."
  type        = string
}

variable "prometheus_url" {
  description = "The address of the Prometheus that scrapes it."
  type        = string
}

variable "hold_for" {
  description = "How long the canary must stay healthy."
  type        = string
  default     = "10m"
}

variable "p95" {
  description = "The time within which 95% of requests must finish."
  type        = string
  default     = "200ms"
}

variable "window" {
  description = "The range over which Prometheus takes the error rate."
  type        = string
  default     = "1m"
}
