variable "app_url" {
  description = "The application's address, such as https://app.example.com."
  type        = string
}

variable "release" {
  description = "The release that is being rolled out."
  type        = string
}

variable "password" {
  description = "The password of the account that the check logs in with."
  type        = string
  ephemeral   = true
}
