package tls_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/checktest"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/lab"
)

// opensslAccepts reports whether s_client completes a verified handshake.
func opensslAccepts(t *testing.T, address, caFile, name string, options ...string) bool {
	t.Helper()
	return lab.Workstation(t).Command("openssl", append([]string{
		"s_client", "-connect", address, "-CAfile", caFile, "-no-CApath", "-no-CAstore", "-servername", name, "-verify_hostname", name,
		"-verify_return_error",
	}, options...)...).Run() == nil
}

func trusting(t *testing.T, caFile, name, extra string) string {
	t.Helper()
	text, err := os.ReadFile(caFile)
	if err != nil {
		t.Fatal(err)
	}
	return fmt.Sprintf("%stls {\nca_cert_pem = %q\nserver_name = %q\n%s\n}\n", checktest.Unhurried, text, name, extra)
}

// testAgainstOpenSSL has start run an nginx with some server blocks, which refer to files through place.
func testAgainstOpenSSL(t *testing.T, machine *lab.Machine, place func(path string) string, start func(servers string)) {
	t.Helper()
	const name, unicodeName, asciiName = "app.test", "Bücher.test", "xn--bcher-kva.test"
	here, dir, root := lab.Workstation(t), lab.Dir(t), lab.NewAuthority(t, "Root")
	good := root.Intermediate("Issuing", lab.Validity{}).Issue(name, asciiName)
	rsa := func(file string, options ...string) lab.Certificate {
		c := lab.Certificate{ChainFile: dir + "/" + file, KeyFile: dir + "/" + file + ".key"}
		here.Run("openssl", append([]string{
			"req", "-x509", "-newkey", "rsa:2048", "-noenc", "-subj", "/CN=" + name, "-addext", "subjectAltName=DNS:" + name,
			"-addext", "basicConstraints=CA:false", "-CA", root.File, "-CAkey", root.KeyFile, "-out", c.ChainFile, "-keyout", c.KeyFile,
		}, options...)...)
		return c
	}
	trusted := func(file string, options ...string) string {
		here.Run("openssl", append([]string{"x509", "-in", root.File, "-trustout", "-out", dir + "/" + file}, options...)...)
		return dir + "/" + file
	}
	withRSA := rsa("rsa")
	cases := []struct {
		what              string
		certificate       lab.Certificate
		server, ca, fault string
	}{
		{"usual", good, "", root.File, ""},
		{"RSA key exchange", withRSA, "ssl_protocols TLSv1.2; ssl_ciphers AES256-GCM-SHA384;", root.File, ""},
		{"RSA key exchange with CBC", withRSA, "ssl_protocols TLSv1.2; ssl_ciphers AES128-SHA256;", root.File, ""},
		{"P-521", good, "ssl_ecdh_curve secp521r1:prime256v1;", root.File, ""},
		{"negative serial number", rsa("negative", "-set_serial", "-5"), "", root.File, ""},
		{"TRUSTED CERTIFICATE", good, "", trusted("plain"), ""},
		{"trusted for servers", good, "", trusted("servers", "-addtrust", "serverAuth", "-addreject", "clientAuth", "-setalias", "Ours"), ""},
		{"leaf alone", lab.Certificate{ChainFile: good.File, KeyFile: good.KeyFile}, "", root.File, "a missing intermediate"},
		{"a stand-in", lab.SelfSigned(t, "ingress.local"), "", root.File, "a self-signed certificate"},
		{"another name", root.Issue("other.test"), "", root.File, "want app.test got other.test"},
		{"for clients only", rsa("client", "-addext", "extendedKeyUsage=clientAuth"), "", root.File, "incompatible key usage"},
		{"TLS 1.0", good, "ssl_protocols TLSv1; ssl_ciphers ALL:@SECLEVEL=0;", root.File, "TLS 1.0"},
	}
	var servers strings.Builder
	for i, c := range cases {
		fmt.Fprintf(&servers, "server { listen %d ssl; ssl_certificate %s; ssl_certificate_key %s; %s return 200; }\n",
			8000+i, place(c.certificate.ChainFile), place(c.certificate.KeyFile), c.server)
	}
	start(servers.String())

	both := func(address, block string) []checktest.Outcome {
		return []checktest.Outcome{
			checktest.Once(t, "tls", checktest.Setting("host", address)+block),
			checktest.Once(t, "http", checktest.Setting("url", "https://"+address)+block),
		}
	}
	for i, c := range cases {
		address := machine.HostPort(8000 + i)
		if accepted := opensslAccepts(t, address, c.ca, name); accepted != (c.fault == "") {
			t.Errorf("%s: OpenSSL accepts it: %v", c.what, accepted)
		}
		for _, outcome := range both(address, trusting(t, c.ca, name, "")) {
			if c.fault == "" {
				outcome.Holds()
			} else {
				outcome.Fails(c.fault)
			}
		}
	}
	for _, outcome := range both(machine.HostPort(8000+len(cases)-1), trusting(t, root.File, name, "legacy = true")) {
		outcome.Holds()
	}
	usual := machine.HostPort(8000)
	checktest.Once(t, "tls", fmt.Sprintf("host = %q\ndns_names = [%q]%s", usual, unicodeName, trusting(t, root.File, unicodeName, ""))).Holds()
	for _, ca := range []string{trusted("rejected", "-addreject", "serverAuth"), trusted("mail", "-addtrust", "emailProtection")} {
		if opensslAccepts(t, usual, ca, name) {
			t.Errorf("OpenSSL trusts %s", ca)
		}
		checktest.Rejects(t, "tls", checktest.Setting("host", usual)+trusting(t, ca, name, ""), "do not trust it for servers")
	}
}

func TestTLSAgreesWithOpenSSL(t *testing.T) {
	t.Parallel()
	machine := lab.NewMachine(t)
	testAgainstOpenSSL(t, machine, strings.Clone, func(servers string) { machine.StartNginx(servers) })
}

func TestTLSAgreesWithOpenSSLOnDebian13(t *testing.T) {
	t.Parallel()
	debian := lab.Workstation(t).Boot(lab.Debian13)
	testAgainstOpenSSL(t, debian.Machine, func(path string) string {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		debian.WriteFile("/srv"+path, string(text), 0o644)
		return "/srv" + path
	}, func(servers string) {
		debian.WriteFile("/etc/nginx/conf.d/lab.conf", servers, 0o644)
		debian.Run("systemctl", "restart", "nginx")
	})
}

func TestStartTLSAgreesWithOpenSSL(t *testing.T) {
	t.Parallel()
	root := lab.NewAuthority(t, "Root")
	certificate := root.Issue("mail.test")
	with, without := lab.NewMachine(t), lab.NewMachine(t)
	for machine, certificate := range map[*lab.Machine]*lab.Certificate{with: &certificate, without: nil} {
		machine.StartMailProxy(certificate)
		machine.StartLDAP(certificate)
		machine.StartPostgres(lab.DatabaseOptions{Certificate: certificate})
		machine.StartMariaDB(lab.DatabaseOptions{Certificate: certificate})
	}
	for protocol, port := range map[string]int{"smtp": 25, "imap": 143, "ldap": 389, "postgres": 5432, "mysql": 3306} {
		ask := func(machine *lab.Machine, name, extra string) checktest.Outcome {
			t.Helper()
			outcome := checktest.Once(t, "tls",
				fmt.Sprintf("host = %q\nstarttls = %q\n%s%s", machine.IP, protocol, extra, trusting(t, root.File, name, "")))
			if extra == "" && outcome.Passed() != opensslAccepts(t, machine.HostPort(port), root.File, name, "-starttls", protocol) {
				t.Errorf("%s: OpenSSL disagrees with:\n%s", protocol, outcome.Message())
			}
			return outcome
		}
		if pause := ask(with, "mail.test", "").Holds().Hosts[0].Latest.Pause; (pause > 0) != (protocol == "mysql") {
			t.Errorf("%s: a pause of %s after a pass", protocol, pause)
		}
		ask(with, "other.test", "").Fails("got mail.test")
		ask(with, "mail.test", "min_version = 1.3").Fails("a handshake in TLS 1.2")
		ask(without, "mail.test", "").Fails("declined to begin TLS")
		checktest.Once(t, "tls", checktest.Setting("host", with.HostPort(port))).DoesNotPass("set starttls")
	}
	checktest.Once(t, "tls", fmt.Sprintf("host = %q\nstarttls = \"smtp\"\nmin_version = 1.2%s", with.IP,
		trusting(t, root.File, "mail.test", ""))).Holds()
	checktest.Once(t, "tls", fmt.Sprintf("host = %q\nstarttls = \"imap\"", with.HostPort(25))).CannotTell("does not speak the protocol")
}

func TestTLSIsNotLuckyInAMixedPool(t *testing.T) {
	t.Parallel()
	root, pool := lab.NewAuthority(t, "Root"), lab.NewMachine(t)
	renewed, stale := root.Issue("app.test"), root.Issue("old.test")
	const server = "server { listen %d ssl; ssl_certificate %s; ssl_certificate_key %s; ssl_protocols %s; ssl_ciphers ALL:@SECLEVEL=0; }\n"
	pool.StartNginx(fmt.Sprintf(server, 8001, renewed.File, renewed.KeyFile, "TLSv1.2") +
		fmt.Sprintf(server, 8002, renewed.File, renewed.KeyFile, "TLSv1.1 TLSv1.2") + fmt.Sprintf(server, 8003, stale.File, stale.KeyFile, "TLSv1.2"))
	trust := trusting(t, root.File, "app.test", "")
	pool.Rotate(443, 8002, 8001, 8001)
	for range 3 {
		checktest.Once(t, "tls", fmt.Sprintf("host = %q\nmin_version = 1.2%s", pool.IP, trust)).Fails("a handshake in TLS 1.1")
	}
	pool.Rotate(444, 8003, 8001, 8001)
	checktest.Run(t, "tls", fmt.Sprintf("host = %q\nmax_attempts = 4%s", pool.HostPort(444), trust)).Fails("got old.test", "keeps changing")
}
