# Windows has finished setting itself up. The host is reached through the provider's bastions.
resource "validate_command" "booted" {
  host     = var.private_address
  timeout  = "20m"
  triggers = { instance = var.instance_id }

  winrm {
    user        = "Administrator"
    password    = var.password
    ca_cert_pem = var.ca_cert_pem
  }

  shell   = "powershell"
  command = <<-EOT
    $setup = Get-ItemProperty 'HKLM:\SOFTWARE\Microsoft\Windows\CurrentVersion\Setup\State'
    $setup.ImageState -eq 'IMAGE_STATE_COMPLETE'
  EOT
}

# With no winrm block, the check logs in over SSH.
resource "validate_command" "serving" {
  depends_on  = [validate_command.booted]
  host        = var.private_address
  triggers    = { instance = var.instance_id }
  environment = { SERVICE = "W3SVC", PORT = 443 }

  shell   = "powershell"
  command = <<-EOT
    # A service is running.
    (Get-Service $env:SERVICE).Status -eq 'Running'

    # A port is listening. The cmdlet fails if it finds none.
    Get-NetTCPConnection -State Listen -LocalPort $env:PORT | Out-Null

    # A registry value is set: here, that Windows stores no LAN Manager hashes.
    (Get-ItemPropertyValue 'HKLM:\SYSTEM\CurrentControlSet\Control\Lsa' NoLmHash) -eq 1
  EOT
}
