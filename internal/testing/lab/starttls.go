package lab

import (
	"fmt"
	"os"
)

// StartMailProxy starts nginx's mail proxy for SMTP and IMAP, on their usual ports. With a certificate it offers STARTTLS.
// No login succeeds.
func (m *Machine) StartMailProxy(certificate *Certificate) *Daemon {
	m.t.Helper()
	const module = "/usr/lib/nginx/modules/ngx_mail_module.so"
	if _, err := os.Stat(module); err != nil {
		unavailable(m.t, "nginx's mail module is not installed")
	}
	dir, security := Dir(m.t), ""
	if certificate != nil {
		security = fmt.Sprintf("starttls on; ssl_protocols TLSv1.2 TLSv1.3; ssl_certificate %s; ssl_certificate_key %s;",
			certificate.ChainFile, certificate.KeyFile)
	}
	writeFile(m.t, dir+"/nginx.conf", fmt.Sprintf(`load_module %s; daemon off; pid %s/pid; error_log stderr notice; events {}
		mail { auth_http 127.0.0.1:1; %s server { listen 25; protocol smtp; } server { listen 143; protocol imap; } }`, module, dir, security), 0o644)
	return m.Start("start worker process", "nginx", "-e", "stderr", "-c", dir+"/nginx.conf")
}

// StartLDAP starts OpenLDAP, with no database, on port 389. With a certificate it offers StartTLS.
func (m *Machine) StartLDAP(certificate *Certificate) *Daemon {
	m.t.Helper()
	file, config := Dir(m.t)+"/slapd.conf", "\n"
	if certificate != nil {
		config = fmt.Sprintf("TLSCertificateFile %s\nTLSCertificateKeyFile %s\n", certificate.ChainFile, certificate.KeyFile)
	}
	writeFile(m.t, file, config, 0o644)
	daemon := m.Start("slapd starting", "slapd", "-d", "none", "-f", file, "-h", "ldap:///")
	m.WaitForPort(389)
	return daemon
}
