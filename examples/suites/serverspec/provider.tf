provider "validate" {
  ssh {
    user               = var.ssh_user
    private_key_file   = var.private_key_file
    trust_on_first_use = true # new machines, whose host keys nobody knows yet
  }
  bastion { host = var.bastion }
}
