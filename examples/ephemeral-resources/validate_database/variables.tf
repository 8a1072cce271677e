variable "release" {
  description = "The release that is being rolled out."
  type        = string
}

variable "database_address" {
  description = "The address of the database."
  type        = string
}

variable "password" {
  description = "The application's database password."
  type        = string
  ephemeral   = true
}
