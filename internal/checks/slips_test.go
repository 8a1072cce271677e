package checks_test

import (
	"encoding/base64"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/checktest"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/lab"
)

func TestKeyTextInTheWrongPlaceOrFormIsRefused(t *testing.T) {
	t.Parallel()
	key, pair := lab.NewKey(t, lab.Ed25519), lab.SelfSigned(t, "app.test")
	encoded := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	inSSH := func(name, value, want string) {
		t.Helper()
		checktest.Rejects(t, "command", "host = \"127.0.0.1\"\ncommand = \"true\"\nssh {\n"+setting(name, value)+"\n}", name+" "+want)
	}
	inTLS := func(name, value, want string) {
		t.Helper()
		checktest.Rejects(t, "tls", "host = \"127.0.0.1\"\ntls {\n"+setting(name, value)+"\n}", name+" "+want)
	}
	for _, text := range []string{key.PEM, encoded(key.PEM), strings.ReplaceAll(key.PEM, "\n", `\n`), "app.test " + key.Public} {
		inSSH("private_key_file", text, "must be a path")
		inSSH("known_hosts_file", text, "must be a path")
	}
	inSSH("certificate", key.Public+"\n"+key.PEM, "holds a private key")
	inSSH("private_key", encoded(key.PEM), "is encoded in base64")
	inSSH("private_key", key.File, "is not a key. If it is a path")
	for _, name := range []string{"ca_cert_pem", "client_cert_pem"} {
		inTLS(name, pair.PEM+pair.KeyPEM, "holds a private key")
		inTLS(name, encoded(pair.PEM), "is encoded in base64")
	}
	inTLS("client_key_pem", encoded(pair.KeyPEM), "is encoded in base64")
}

func TestCommandsThatWorkOnlyInATerminalGetAdvice(t *testing.T) {
	t.Parallel()
	run := func(command string, more ...string) checktest.Outcome {
		t.Helper()
		return checktest.Once(t, "command", "local = true\n"+setting("command", command)+"\n"+strings.Join(more, "\n"))
	}
	const asDash = `echo "sh: 1: [[: not found" >&2; exit 127` // /bin/sh may be bash.
	run(asDash).Fails("For bash, set interpreter")
	run(asDash, `interpreter = ["sh", "-c"]`).Fails().Withholds("For bash")
	run("no-such-program").Fails("No login profile is read")
	run("/dev/null").Fails("set sudo = true")
	run(`echo "Permission denied (publickey)." >&2; exit 255`).Fails().Withholds("sudo")
	run("false").Fails().Withholds("sudo", "profile", "bash")
}

func TestAssertionsThatAShellWouldPassOverAreRefused(t *testing.T) {
	t.Parallel()
	local := func(command string) string { return "local = true\n" + setting("command", command) + "\n" }
	for _, line := range []string{"! true", "! echo a | grep a", "test -e /none && test -e /", "false && [ -e / ]", "false && ! false", "false && echo a | grep a"} {
		script := "true\r\n" + line + "\r\ntrue\r\n"
		checktest.Rejects(t, "command", local(script), "would go on if line 2 failed")
		checktest.Rejects(t, "command", local(script)+`interpreter = ["/bin/bash", "-ec"]`, "line 2")
		checktest.Rejects(t, "suite", local(script)+`directory = "."`, "line 2")
		checktest.Once(t, "command", local(line+" || exit 1\ntrue")).Fails("got 1")
		checktest.Once(t, "command", local("true\n"+line+"\n# The end.\n")).Fails("got 1")
	}
	for _, script := range []string{
		"[ -e /none ] && echo optional\ntrue", "if\n! true\nthen false; fi\ntrue", "cat <<E\n! text\nE\ntrue", "test \\\n! -e /none\ntrue", "! true\n[ $? = 1 ]",
	} {
		checktest.Once(t, "command", local(script)).Holds()
	}
	checktest.Once(t, "command", local("! true\ntrue")+`interpreter = ["echo"]`).Holds()
}

func TestALineWithNoEndGetsAdvice(t *testing.T) {
	t.Parallel()
	silent := serveRaw(lab.Workstation(t).Listen(0), func(conn net.Conn) { _, _ = io.Copy(io.Discard, conn) })
	config := setting("host", silent) + "\nattempt_timeout = \"1s\"\nresponse { contains = [\"PONG\"] }\n"
	checktest.Once(t, "port", config+setting("send", "PING")).CannotTell("Nothing is added to send")
	checktest.Once(t, "port", config+setting("send", "PING\r\n")).CannotTell().Withholds("Nothing is added")
}

func TestWrongProtocolIsNamed(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	checktest.Once(t, "http", setting("url", "https://"+server.Listener.Addr().String())).CannotTell("speaks plain HTTP", "Use http:// in url")

	web := serveRaw(lab.Workstation(t).Listen(0), func(conn net.Conn) {
		_, _ = io.WriteString(conn, "HTTP/1.1 400 Bad Request\r\n\r\n")
		_, _ = io.Copy(io.Discard, conn)
	})
	checktest.Once(t, "grpc", setting("host", web)+"\nplaintext = true").CannotTell("gRPC needs HTTP/2")
}

func TestMissingProxyProgramIsNotWaitedFor(t *testing.T) {
	t.Parallel()
	config := "host = \"127.0.0.1\"\ncommand = \"true\"\nmax_attempts = 2\nssh {\npassword = \"unused\"\nknown_hosts_file = \"none\"\n"
	for command, attempts := range map[string]int{"no-such-program %h": 1, "exit 1": 2} {
		outcome := checktest.Run(t, "command", config+setting("proxy_command", command)+"\n}").CannotTell("gave no SSH greeting")
		if got := outcome.Hosts[0].Attempts; got != attempts {
			t.Errorf("%s: %d attempts, want %d", command, got, attempts)
		}
	}
}
