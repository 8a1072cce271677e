provider "validate" {
  bastion {
    host               = var.instance_id # Such as i-0123456789abcdef0.
    user               = "ec2-user"
    trust_on_first_use = true
    proxy_command      = "aws ssm start-session --region ${var.region} --target %h --document-name AWS-StartSSHSession --parameters portNumber=%p"
  }
}
