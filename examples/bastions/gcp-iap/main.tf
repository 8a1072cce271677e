provider "validate" {
  bastion {
    host               = var.instance_name
    user               = var.ssh_user
    private_key_file   = "~/.ssh/google_compute_engine"
    trust_on_first_use = true
    proxy_command      = "gcloud compute start-iap-tunnel %h %p --listen-on-stdin --project=${var.project} --zone=${var.zone}"
  }
}
