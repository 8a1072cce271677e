variable "hosts" {
  description = "The addresses of the hosts to audit. The provider's ssh block says how to log in, as a user who may use sudo."
  type        = list(string)
}

variable "triggers" {
  description = "The audit runs again when one of these values changes, such as the image or the instances' ids."
  type        = map(string)
}

variable "waivers" {
  description = "Accepted failures, by the id of the control. The date until is the last day on which a waiver counts."
  type        = map(object({ reason = string, until = optional(string) }))
  default     = {}
}

variable "open_tcp_ports" {
  description = "The TCP ports that may listen beyond loopback."
  type        = list(number)
  default     = [22]
}

variable "open_udp_ports" {
  description = "The UDP ports that may listen beyond loopback. The default allows DHCP clients."
  type        = list(number)
  default     = [68, 546]
}
