variable "region" {
  description = "The cluster's region."
  type        = string
}

variable "cluster" {
  description = "The cluster's name."
  type        = string
}

variable "service" {
  description = "The service's name, such as aws_ecs_service.app.name."
  type        = string
}

variable "task_definition_arn" {
  description = "The ARN, with its revision, of the task definition that is being deployed."
  type        = string
}

variable "endpoint" {
  description = "The address of the ECS API, if it is not the region's public one."
  type        = string
  default     = null
}
