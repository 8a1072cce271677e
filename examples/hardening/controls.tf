# The controls, by id. Each entry has a title and the arguments of its block.
locals {
  accounts = {
    "ACC-01" = { title = "Only root has uid 0", only_root_has_uid_0 = true }
    "ACC-02" = { title = "No two accounts share a uid", unique_uids = true }
    "ACC-03" = { title = "No password is empty", no_empty_passwords = true }
    "ACC-04" = { title = "Passwords expire within a year", max_password_days = 365 }
    "ACC-05" = {
      title        = "System accounts have no shell"
      min_uid      = 1
      max_uid      = 999
      exclude      = ["sync"]
      shell_one_of = ["/usr/sbin/nologin", "/sbin/nologin", "/bin/false", "/usr/bin/false"]
    }
  }

  files = {
    "FIL-01" = { title = "Only root changes accounts", path = "/etc/passwd", max_mode = "0644" }
    "FIL-02" = { title = "Only root changes groups", path = "/etc/group", max_mode = "0644" }
    "FIL-03" = { title = "Password hashes are private", path = "/etc/shadow", max_mode = "0640" }
    "FIL-04" = { title = "Group passwords are private", path = "/etc/gshadow", max_mode = "0640", if_present = true }
    "FIL-05" = { title = "The rules of sudo are private", path = "/etc/sudoers", max_mode = "0440", if_present = true }
    "FIL-06" = { title = "The SSH server's settings are private", path = "/etc/ssh/sshd_config", max_mode = "0600" }
    "FIL-07" = { title = "The system crontab is private", path = "/etc/crontab", max_mode = "0600", if_present = true }
    "FIL-08" = { title = "Root's home is private", path = "/root", max_mode = "0700" }
  }

  trees = {
    "FIL-09" = { title = "SSH host keys are private", paths = ["/etc/ssh/ssh_host_*_key"], max_mode = "0640", owner = "root" }
    "FIL-10" = { title = "Nothing in /etc is world-writable", paths = ["/etc/**"], type = "file", max_mode = "7775" }
    "FIL-11" = { title = "Homes are closed to others", paths = ["/home/*"], type = "directory", max_mode = "2750", if_present = true }
    "FIL-12" = { title = "No host is trusted by name", paths = ["/etc/hosts.equiv", "/root/.rhosts", "/home/*/.rhosts"], max_count = 0 }
  }

  parameters = {
    "KER-01" = { title = "Addresses are randomised", name = "kernel.randomize_va_space", min = 2 }
    "KER-02" = { title = "Kernel pointers are hidden", name = "kernel.kptr_restrict", min = 1 }
    "KER-03" = { title = "Only root reads the kernel's log", name = "kernel.dmesg_restrict", value = 1 }
    "KER-04" = { title = "Setuid programs dump no core", name = "fs.suid_dumpable", value = 0 }
    "KER-05" = { title = "Symbolic links are protected", name = "fs.protected_symlinks", value = 1 }
    "KER-06" = { title = "Hard links are protected", name = "fs.protected_hardlinks", value = 1 }
    "NET-01" = { title = "The host does not route", name = "net.ipv4.ip_forward", value = 0 }
    "NET-02" = { title = "Redirects are not accepted", name = "net.ipv4.conf.all.accept_redirects", value = 0 }
    "NET-03" = { title = "Redirects are not sent", name = "net.ipv4.conf.all.send_redirects", value = 0 }
    "NET-04" = { title = "Source routes are refused", name = "net.ipv4.conf.all.accept_source_route", value = 0 }
    "NET-05" = { title = "Source addresses are verified", name = "net.ipv4.conf.all.rp_filter", min = 1 }
    "NET-06" = { title = "Impossible addresses are logged", name = "net.ipv4.conf.all.log_martians", value = 1 }
    "NET-07" = { title = "Broadcast pings are ignored", name = "net.ipv4.icmp_echo_ignore_broadcasts", value = 1 }
    "NET-08" = { title = "IPv6 redirects are not accepted", name = "net.ipv6.conf.all.accept_redirects", value = 0, if_present = true }
  }

  barred_modules = {
    "KER-07" = { title = "DCCP cannot be loaded", name = "dccp" }
    "KER-08" = { title = "RDS cannot be loaded", name = "rds" }
    "KER-09" = { title = "freevxfs cannot be loaded", name = "freevxfs" }
  }

  listeners = {
    "NET-09" = { title = "No unexpected port listens" }
  }

  firewalls = {
    "NET-10" = { title = "Incoming traffic is dropped by default", chain = "input" }
    "NET-11" = { title = "Forwarded traffic is dropped by default", chain = "forward" }
  }

  barred_packages = {
    "PKG-01" = { title = "There is no Telnet server", name = "telnetd" }
    "PKG-02" = { title = "There is no rsh server", name = "rsh-server" }
    "PKG-03" = { title = "There is no NIS server", name = "ypserv" }
  }

  login_defs = {
    "ACC-06" = { title = "New passwords expire within a year", key = "PASS_MAX_DAYS", min = 1, max = 365 }
    "ACC-07" = { title = "New passwords are hashed strongly", key = "ENCRYPT_METHOD", one_of = ["YESCRYPT", "SHA512"] }
    "ACC-08" = { title = "New files are closed to others", key = "UMASK", one_of = ["027", "077"] }
  }

  sshd = {
    "SSH-01" = { title = "Root cannot log in", key = "PermitRootLogin", equals = "no" }
    "SSH-02" = { title = "Passwords are not accepted", key = "PasswordAuthentication", equals = "no" }
    "SSH-03" = { title = "Nor are they asked for by prompts", key = "KbdInteractiveAuthentication", equals = "no" }
    "SSH-04" = { title = "Empty passwords are refused", key = "PermitEmptyPasswords", equals = "no" }
    "SSH-05" = { title = "Hosts cannot vouch for users", key = "HostbasedAuthentication", equals = "no" }
    "SSH-06" = { title = "Users cannot set the environment", key = "PermitUserEnvironment", equals = "no" }
    "SSH-07" = { title = "X11 is not forwarded", key = "X11Forwarding", equals = "no" }
    "SSH-08" = { title = "Agents are not forwarded", key = "AllowAgentForwarding", equals = "no" }
    "SSH-09" = { title = "Ports are not forwarded", key = "AllowTcpForwarding", equals = "no" }
    "SSH-10" = { title = "Guesses are limited", key = "MaxAuthTries", max = 4 }
    "SSH-11" = { title = "A login must finish in a minute", key = "LoginGraceTime", min = 1, max = 60 }
    "SSH-12" = { title = "Dead sessions are noticed", key = "ClientAliveInterval", min = 1, max = 300 }
    "SSH-13" = { title = "Logins are logged in detail", key = "LogLevel", equals = "VERBOSE" }
    "SSH-14" = { title = "Only named groups can log in", key = "AllowGroups" }
    "SSH-15" = { title = "No cipher is weak", key = "Ciphers", not_matches = ["cbc|3des|arcfour"] }
    "SSH-16" = { title = "No MAC is weak", key = "MACs", not_matches = ["md5|sha1|umac-64"] }
    "SSH-17" = { title = "No key exchange is weak", key = "KexAlgorithms", not_matches = ["sha1"] }
  }

  settings = merge(
    { for id, control in local.login_defs : id => merge(control, { path = "/etc/login.defs", format = "whitespace" }) },
    { for id, control in local.sshd : id => merge(control, { of = "sshd" }) },
  )
}
