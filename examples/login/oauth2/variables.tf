variable "api_url" {
  description = "A URL of the API that needs a token."
  type        = string
}

variable "token_url" {
  description = "The authorization server's token endpoint."
  type        = string
}

variable "release" {
  description = "The release that is being rolled out."
  type        = string
}

variable "client_id" {
  description = "The id of the OAuth2 client."
  type        = string
}

variable "client_secret" {
  description = "The secret of the OAuth2 client."
  type        = string
  ephemeral   = true
}
