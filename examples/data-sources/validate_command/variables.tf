variable "private_addresses" {
  description = "The addresses of the machines."
  type        = list(string)
}

variable "app_directory" {
  description = "Where the application is installed."
  type        = string
}
