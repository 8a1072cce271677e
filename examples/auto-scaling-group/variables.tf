variable "release" {
  description = "The release that is being rolled out."
  type        = string
}

variable "health_url" {
  description = "An endpoint on the load balancer that names the release."
  type        = string
}

variable "desired_capacity" {
  description = "How many machines the group has."
  type        = number
}

variable "launch_template_version" {
  description = "The version that the group is rolling out."
  type        = string
}
