variable "bastion" {
  description = "The bastion's public address."
  type        = string
}

variable "web_servers" {
  description = "The private address of each web server, by name."
  type        = map(string)
}

variable "ssh_user" {
  type    = string
  default = "admin"
}

variable "private_key_file" {
  type    = string
  default = "~/.ssh/id_ed25519"
}

variable "release" {
  description = "The version that the web servers run."
  type        = string
}
