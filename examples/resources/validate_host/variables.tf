variable "web_servers" {
  description = "The addresses of the machines, by instance id."
  type        = map(string)
}
