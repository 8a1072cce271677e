package lab

// stockScript makes a host the same on every kernel. Plain files, mounted in this system alone, stand in for the
// settings that all namespaces share, and the kernel is given an index of no modules.
const stockScript = `
	mkdir /run/kernel
	for setting in kernel/randomize_va_space=2 kernel/kptr_restrict=0 kernel/dmesg_restrict=1 \
		fs/suid_dumpable=0 fs/protected_symlinks=1 fs/protected_hardlinks=1; do
		name=${setting%=*}
		echo "${setting#*=}" >"/run/kernel/${name#*/}"
		mount --bind "/run/kernel/${name#*/}" "/proc/sys/$name"
	done
	mkdir -p "/lib/modules/$(uname -r)"; cd "/lib/modules/$(uname -r)"
	echo kernel/printk.ko >modules.builtin; touch modules.order modules.builtin.modinfo; depmod`

const hardenScript = `
	echo 2 >/run/kernel/kptr_restrict
	sed -i '/^\(PASS_MAX_DAYS\|UMASK\)/d' /etc/login.defs; printf 'PASS_MAX_DAYS\t365\nUMASK\t027\n' >>/etc/login.defs
	printf '%s\n' 'PermitRootLogin no' 'PasswordAuthentication no' 'X11Forwarding no' 'AllowAgentForwarding no' 'AllowTcpForwarding no' \
		'MaxAuthTries 4' 'LoginGraceTime 60' 'ClientAliveInterval 300' 'LogLevel VERBOSE' 'AllowGroups ` + SudoUser + `' \
		'MACs hmac-sha2-256-etm@openssh.com,hmac-sha2-512-etm@openssh.com' >/etc/ssh/sshd_config.d/00-hardening.conf
	chmod 600 /etc/ssh/sshd_config
	systemctl restart ssh
	nft 'add table inet filter
		add chain inet filter forward { type filter hook forward priority 0; policy drop; }
		add chain inet filter input { type filter hook input priority 0; policy drop; }
		add rule inet filter input iif lo accept
		add rule inet filter input tcp dport 22 accept'`

// BootStockServer boots a Debian with its packages' own settings, for examples/hardening to audit.
func (m *Machine) BootStockServer(sshdConfig ...string) *Debian {
	m.t.Helper()
	d := m.Boot(ContainerHost, sshdConfig...)
	d.Shell(stockScript)
	d.Machine.Run("sysctl", "-w", "net.ipv4.ip_forward=0", "net.ipv4.conf.all.accept_source_route=0")
	d.trustNetwork("1", "0")
	return d
}

// Harden makes a stock server pass examples/hardening. Only [SudoUser] can then log in.
func (d *Debian) Harden() {
	d.t.Helper()
	d.Shell(hardenScript)
	d.trustNetwork("0", "1")
	d.WaitForPort(d.Port)
}

// trustNetwork sets parameters of the system's own network namespace, which it sees read-only.
func (d *Debian) trustNetwork(redirects, checks string) {
	d.t.Helper()
	const all = "net.ipv4.conf.all."
	d.Machine.Run("sysctl", "-w", all+"accept_redirects="+redirects, all+"send_redirects="+redirects,
		"net.ipv6.conf.all.accept_redirects="+redirects, all+"rp_filter="+checks, all+"log_martians="+checks)
}
