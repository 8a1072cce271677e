package tls_test

import (
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	check "github.com/terraformprovidervalidate/terraform-provider-validate/internal/checks/tls"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/checktest"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/lab"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

func TestTLSAgainstNginx(t *testing.T) {
	t.Parallel()
	const day, name = 24 * time.Hour, "app.test"
	now := time.Now()
	past := lab.Validity{From: now.Add(-30 * time.Minute), Until: now.Add(-time.Minute)}
	root := lab.NewAuthority(t, "Root")
	issuing, lapsed := root.Intermediate("Issuing", lab.Validity{}), root.Intermediate("Lapsed", past)
	good := issuing.Issue(name, "*.app.test")

	bastion := lab.NewMachine(t)
	web := bastion.NewMachine()
	var servers string
	ports := map[string]int{}
	serve := func(what, chainFile, keyFile, extra string) {
		ports[what] = 8000 + len(ports)
		servers += fmt.Sprintf("server { listen %d ssl; ssl_certificate %s; ssl_certificate_key %s; %s }\n", ports[what], chainFile, keyFile, extra)
	}
	for what, certificate := range map[string]lab.Certificate{
		"expired":             issuing.IssueFor(past, name),
		"early":               issuing.IssueFor(lab.Validity{From: now.Add(day)}, name),
		"self-signed":         lab.SelfSigned(t, name),
		"foreign":             lab.NewAuthority(t, "Other").Intermediate("Elsewhere", lab.Validity{}).Issue(name),
		"forged":              lab.NewAuthority(t, "Root").Issue(name),
		"lapsed intermediate": lapsed.Issue(name),
		"brief intermediate":  root.Intermediate("Brief", lab.Validity{Until: now.Add(5*day + time.Hour)}).Issue(name),
		"all wrong":           lab.NewAuthority(t, "Other").IssueFor(past, "other.test"),
	} {
		serve(what, certificate.ChainFile, certificate.KeyFile, "")
	}
	serve("leaf alone", good.File, good.KeyFile, "")
	serve("needless extra", checktest.WriteTemporary(t, good.ChainPEM+lapsed.PEM), good.KeyFile, "")
	for what, extra := range map[string]string{
		"good":     "ssl_protocols TLSv1.2 TLSv1.3;",
		"1.3":      "ssl_protocols TLSv1.3;",
		"1.0":      "ssl_protocols TLSv1; ssl_ciphers ALL:@SECLEVEL=0;",
		"lax":      "ssl_protocols TLSv1 TLSv1.1 TLSv1.2 TLSv1.3; ssl_ciphers ALL:@SECLEVEL=0;",
		"seclevel": "ssl_protocols TLSv1 TLSv1.1 TLSv1.2; ssl_ciphers ALL:@SECLEVEL=2;",
		"not Go's": "ssl_protocols TLSv1.2 TLSv1.3; ssl_ciphers ECDHE-ECDSA-AES256-CCM;",
		"mutual":   "ssl_protocols TLSv1.3; ssl_session_tickets off; ssl_verify_client on; ssl_client_certificate " + root.File + ";",
	} {
		serve(what, good.ChainFile, good.KeyFile, extra)
	}
	web.StartNginx(servers + "server { listen 80; }")
	ports["http"], ports["closed"] = 80, 81

	p := checktest.NewProvider(t, bastion.StartSSHD().BastionBlock())
	trust := root.TLSBlock(`server_name = "App.Test."`)
	ask := func(what, config string) checktest.Outcome {
		t.Helper()
		return p.Once(t, "tls", fmt.Sprintf("host = %q\n%s\n%s", web.HostPort(ports[what]), config, trust))
	}
	sum := sha256.Sum256(good.Raw)
	seen := ask("good", fmt.Sprintf("min_days_valid = 90\ndns_names = [\"WWW.app.test\"]\nissuer = \"issuing org\"\nfingerprint_sha256 = "+
		"\"sha256 Fingerprint=%s\\n\"",
		strings.ReplaceAll(fmt.Sprintf("% X", sum), " ", ":"))).Holds()
	for result, want := range map[string]string{
		"version": "1.3", "days_left": "90", "subject": "CN=app.test", "issuer": "CN=Issuing,O=Issuing Org",
		"fingerprint_sha256": fmt.Sprintf("%x", sum), "not_after": good.NotAfter.UTC().Format(time.RFC3339),
	} {
		if got := seen.Observed(result); got != want {
			t.Errorf("%s is %s, want %s", result, got, want)
		}
	}
	ask("good", "min_days_valid = 91").Fails("want valid for 91 days got 90 days left")
	ask("good", `dns_names = ["a.b.app.test"]`).Fails("want a.b.app.test got app.test, *.app.test")
	ask("good", `issuer = "Root"`).Fails("CN=Issuing")
	ask("good", fmt.Sprintf("fingerprint_sha256 = %q", strings.Repeat("ab", 32))).Fails(fmt.Sprintf("got %x", sum))
	ask("good", "sensitive = true\nissuer = \"Nobody\"").Fails().Withholds("Nobody", "Issuing")

	ask("expired", "").Fails("certificate validity want valid now got expired on").Withholds("chain")
	ask("early", "").Fails("not valid until").Withholds("chain")
	ask("self-signed", "").Fails("a self-signed certificate")
	ask("foreign", "").Fails(`one to "CN=Other,O=Other Org", which is not trusted`)
	ask("forged", "").Fails("chain", "verification failure")
	ask("leaf alone", "").Fails(`"CN=Issuing,O=Issuing Org"`, "a missing intermediate", "fullchain.pem")
	ask("lapsed intermediate", "").Fails(`"CN=Lapsed,O=Lapsed Org": expired on`)
	ask("brief intermediate", "min_days_valid = 5").Holds()
	ask("brief intermediate", "min_days_valid = 30").Fails(`"CN=Brief,O=Brief Org": 5 days left`)
	ask("needless extra", "min_days_valid = 30").Holds()
	ask("all wrong", "").Fails("chain", "server name", "got other.test", "expired on")
	ask("http", "").Fails("does not speak TLS")
	ask("closed", "").Fails("connection refused")
	ask("mutual", "").Holds() // nginx completes the handshake, and refuses requests.
	host := fmt.Sprintf("host = %q\n", web.HostPort(ports["good"]))
	p.Once(t, "tls", host+root.TLSBlock()).Fails("want the host as it is dialled got app.test", "server_name")
	p.Once(t, "tls", host+`tls { server_name = "app.test" }`).Fails(`"CN=Root,O=Root Org", which is not trusted`)

	ask("good", "min_version = 1.2").Holds()
	ask("good", `min_version = "TLSv1.3"`).Fails("TLS 1.2 want refused got a handshake in TLS 1.2").Withholds("TLS 1.1")
	ask("1.3", "min_version = 1.3").Holds()
	ask("lax", "").Holds()
	ask("lax", "min_version = 1.2").Fails("a handshake in TLS 1.1", "a handshake in TLS 1.0")
	ask("lax", "min_version = 1.0").Holds()
	ask("1.0", "").Fails("want TLS 1.2 or later got TLS 1.0")
	ask("1.0", "min_version = 1.0").Holds()
	ask("seclevel", "min_version = 1.2").Holds()
	ask("not Go's", "min_version = 1.3").Fails("a handshake in TLS 1.2")
}

// replayed is a connection whose first bytes have been looked at.
type replayed struct {
	net.Conn
	from io.Reader
}

func (r replayed) Read(p []byte) (int, error) { return r.from.Read(p) }

func TestTLSCountsOnlyARealRefusal(t *testing.T) {
	t.Parallel()
	root := lab.NewAuthority(t, "Root")
	config := &tls.Config{Certificates: []tls.Certificate{root.Issue("127.0.0.1").TLS()}}
	current := func(conn net.Conn) { checktest.Stall(tls.Server(conn, config)) }
	ask := func(onOld, onCurrent func(net.Conn), extra string) checktest.Outcome {
		t.Helper()
		address := checktest.ServeRaw(lab.Workstation(t).Listen(0), func(conn net.Conn) {
			start := make([]byte, 11) // Up to the version of the hello.
			_, _ = io.ReadFull(conn, start)
			handle := onCurrent
			if start[10] < 3 {
				handle = onOld
			}
			handle(replayed{conn, io.MultiReader(strings.NewReader(string(start)), conn)})
		})
		return checktest.Once(t, "tls", fmt.Sprintf("host = %q\nmin_version = 1.2\n%s\n%s", address, extra, root.TLSBlock()))
	}
	say := func(text string) func(net.Conn) {
		return func(conn net.Conn) {
			_, _ = io.WriteString(conn, text)
			checktest.Stall(conn)
		}
	}
	firstThen := func(first, then func(net.Conn)) func(net.Conn) {
		var used atomic.Bool
		return func(conn net.Conn) {
			if used.Swap(true) {
				then(conn)
			} else {
				first(conn)
			}
		}
	}
	hangUp := func(net.Conn) {}
	const alert, acceptSSL3 = "\x15\x03\x01\x00\x02", "\x16\x03\x00\x00\x06\x02\x00\x00\x02\x03\x00"

	ask(current, current, "").Holds()
	ask(hangUp, current, "").Holds()
	ask(hangUp, firstThen(current, hangUp), "").CannotTell("a current handshake failed too")
	ask(firstThen(hangUp, say(acceptSSL3)), current, "").Fails("TLS 1.1 want refused")
	ask(say(alert+"\x01\x70"+acceptSSL3), current, "").Fails("a handshake in SSLv3")
	ask(say(alert+"\x02\x32"), current, "").CannotTell("error decoding message")
	ask(say("HTTP/1.1 400 Bad Request\r\n"), current, "").CannotTell("not a TLS handshake")
	ask(func(conn net.Conn) { checktest.Flood(conn, "", alert+"\x01\x70") }, current, "").CannotTell("not a TLS handshake")
	ask(checktest.Stall, current, `attempt_timeout = "5s"`).CannotTell("TLS 1.1 could not tell", "in time")
	checktest.OverPipes(t, check.Kind, `host = "app.test"`, checktest.Stall).Ends(verdict.CannotTell, "in time")
}

func TestTLSClientCertificates(t *testing.T) {
	t.Parallel()
	root := lab.NewAuthority(t, "Root")
	clients := x509.NewCertPool()
	clients.AddCert(root.Certificate.Certificate)
	for _, version := range []uint16{tls.VersionTLS12, tls.VersionTLS13} {
		config := &tls.Config{
			Certificates: []tls.Certificate{root.Issue("127.0.0.1").TLS()}, ClientAuth: tls.RequireAndVerifyClientCert,
			ClientCAs: clients, MaxVersion: version,
		}
		host := fmt.Sprintf("host = %q\n", checktest.ServeRaw(lab.Workstation(t).Listen(0), func(conn net.Conn) {
			secured := tls.Server(conn, config)
			checktest.Stall(secured)
			_ = secured.CloseWrite()
			checktest.Stall(conn)
		}))
		checktest.Once(t, "tls", host+root.TLSBlock(root.Issue("client").ClientArguments())).Holds()
		checktest.Once(t, "tls", host+root.TLSBlock()).Fails("the server ended the handshake", "client_cert_pem")
		checktest.Once(t, "tls", host+root.TLSBlock(lab.SelfSigned(t, "client").ClientArguments())).Fails("client_cert_pem")
	}

	config := &tls.Config{
		Certificates: []tls.Certificate{root.Issue("127.0.0.1").TLS()}, ClientAuth: tls.RequestClientCert,
		SessionTicketsDisabled: true,
	}
	wordless := checktest.ServeRaw(lab.Workstation(t).Listen(0), func(conn net.Conn) { checktest.Stall(tls.Server(conn, config)) })
	checktest.Once(t, "tls", fmt.Sprintf("host = %q\n%s", wordless, root.TLSBlock())).CannotTell("hung up without a word")
}

func TestTLSInput(t *testing.T) {
	t.Parallel()
	for config, want := range map[string]string{
		`min_version = "1.4"`: `one of "1.0"`,
		`dns_names = []`:      "empty list",
		`fingerprint_sha256 = "` + strings.Repeat("ab", 20) + `"`: "SHA-1",
	} {
		checktest.Rejects(t, "tls", "host = \"a\"\n"+config, want)
	}
}
