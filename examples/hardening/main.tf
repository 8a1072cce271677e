# A hardening profile for Linux servers. Copy it, and change the tables in controls.tf to your own policy.

locals {
  controls = merge(
    local.accounts, local.files, local.trees, local.parameters, local.barred_modules,
    local.listeners, local.firewalls, local.barred_packages, local.settings,
  )
  labels  = { for id, control in local.controls : id => "${id} ${control.title}" }
  waivers = { for id, _ in local.controls : id => [for waived, waiver in var.waivers : waiver if waived == id] }
}

resource "validate_host" "hardening" {
  label    = "hardening"
  hosts    = var.hosts
  sudo     = true
  triggers = var.triggers

  # Waiting does not harden a host. This leaves time for one that has just booted.
  timeout = "1m"

  dynamic "users" {
    for_each = local.accounts
    content {
      label               = local.labels[users.key]
      min_uid             = try(users.value.min_uid, null)
      max_uid             = try(users.value.max_uid, null)
      exclude             = try(users.value.exclude, null)
      only_root_has_uid_0 = try(users.value.only_root_has_uid_0, null)
      unique_uids         = try(users.value.unique_uids, null)
      no_empty_passwords  = try(users.value.no_empty_passwords, null)
      max_password_days   = try(users.value.max_password_days, null)
      shell_one_of        = try(users.value.shell_one_of, null)

      dynamic "waive" {
        for_each = local.waivers[users.key]
        content {
          reason = waive.value.reason
          until  = waive.value.until
        }
      }
    }
  }

  dynamic "file" {
    for_each = local.files
    content {
      label      = local.labels[file.key]
      path       = file.value.path
      max_mode   = file.value.max_mode
      owner      = "root"
      if_present = try(file.value.if_present, null)

      dynamic "waive" {
        for_each = local.waivers[file.key]
        content {
          reason = waive.value.reason
          until  = waive.value.until
        }
      }
    }
  }

  dynamic "files" {
    for_each = local.trees
    content {
      label      = local.labels[files.key]
      paths      = files.value.paths
      type       = try(files.value.type, null)
      max_count  = try(files.value.max_count, null)
      max_mode   = try(files.value.max_mode, null)
      owner      = try(files.value.owner, null)
      if_present = try(files.value.if_present, null)

      dynamic "waive" {
        for_each = local.waivers[files.key]
        content {
          reason = waive.value.reason
          until  = waive.value.until
        }
      }
    }
  }

  dynamic "sysctl" {
    for_each = local.parameters
    content {
      label      = local.labels[sysctl.key]
      name       = sysctl.value.name
      value      = try(sysctl.value.value, null)
      min        = try(sysctl.value.min, null)
      if_present = try(sysctl.value.if_present, null)

      dynamic "waive" {
        for_each = local.waivers[sysctl.key]
        content {
          reason = waive.value.reason
          until  = waive.value.until
        }
      }
    }
  }

  dynamic "kernel_module" {
    for_each = local.barred_modules
    content {
      label    = local.labels[kernel_module.key]
      name     = kernel_module.value.name
      loadable = false

      dynamic "waive" {
        for_each = local.waivers[kernel_module.key]
        content {
          reason = waive.value.reason
          until  = waive.value.until
        }
      }
    }
  }

  dynamic "listeners" {
    for_each = local.listeners
    content {
      label    = local.labels[listeners.key]
      only_tcp = var.open_tcp_ports
      only_udp = var.open_udp_ports

      dynamic "waive" {
        for_each = local.waivers[listeners.key]
        content {
          reason = waive.value.reason
          until  = waive.value.until
        }
      }
    }
  }

  dynamic "firewall" {
    for_each = local.firewalls
    content {
      label  = local.labels[firewall.key]
      chain  = firewall.value.chain
      policy = "drop"

      dynamic "waive" {
        for_each = local.waivers[firewall.key]
        content {
          reason = waive.value.reason
          until  = waive.value.until
        }
      }
    }
  }

  dynamic "package" {
    for_each = local.barred_packages
    content {
      label     = local.labels[package.key]
      name      = package.value.name
      installed = false

      dynamic "waive" {
        for_each = local.waivers[package.key]
        content {
          reason = waive.value.reason
          until  = waive.value.until
        }
      }
    }
  }

  dynamic "setting" {
    for_each = local.settings
    content {
      label       = local.labels[setting.key]
      key         = setting.value.key
      of          = try(setting.value.of, null)
      path        = try(setting.value.path, null)
      format      = try(setting.value.format, null)
      equals      = try(setting.value.equals, null)
      one_of      = try(setting.value.one_of, null)
      not_matches = try(setting.value.not_matches, null)
      min         = try(setting.value.min, null)
      max         = try(setting.value.max, null)

      dynamic "waive" {
        for_each = local.waivers[setting.key]
        content {
          reason = waive.value.reason
          until  = waive.value.until
        }
      }
    }
  }

  lifecycle {
    precondition {
      condition     = length(setsubtract(keys(var.waivers), keys(local.controls))) == 0
      error_message = "These waivers name no control: ${join(", ", setsubtract(keys(var.waivers), keys(local.controls)))}."
    }
  }
}

output "waived" {
  description = "For each host, the assertions that did not pass but were waived."
  value       = { for host in validate_host.hardening.observed : host.host => host.waived }
}
