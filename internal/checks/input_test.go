package checks_test

import (
	"encoding/base64"
	"strings"
	"testing"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/checks"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/checktest"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/lab"
)

func TestBadInputIsRejected(t *testing.T) {
	t.Parallel()
	const url, port, local = "url = \"http://a\"\n", "host = \"a:1\"\n", "command = \"true\"\nlocal = true\n"
	for _, c := range [][3]string{
		{"http", `url = "app.example.com/health"`, "must begin with http://"},
		{"http", `url = "localhost:8080"`, "must begin with http://"},
		{"http", `url = "ftp://a"`, "must begin with http://"},
		{"http", `url = "http:///health"`, "has a host that must not be empty"},
		{"http", `url = "http://a:0"`, "port from 1 to 65535"},
		{"http", `url = "http://u:p@a"`, "basic_auth"},
		{"http", `url = "http://a?q=a b"`, "urlencode"},
		{"http", url + `headers = { authorization = unknown }`, "secret_headers"},
		{"http", url + `headers = { Cookie = "a" }`, "secret_headers"},
		{"http", url + `headers = { A = "x\r\nB: y" }`, "line break"},
		{"http", url + `headers = { A = "1", a = "2" }`, "a second time"},
		{"http", url + `method = "GET /"`, "HTTP method"},
		{"http", url + "method = \"head\"\nbody { equals = \"\" }", "HEAD"},
		{"http", url + `status_codes = []`, "empty list"},
		{"http", url + `status_codes = [2000]`, "from 100 to 599"},
		{"http", url + `body {}`, "asserts nothing"},
		{"http", url + `basic_auth {}`, "username is required"},
		{"http", url + "header {\nname = \"A\"\nexists = false\nequals = \"\"\n}", "exists = false"},
		{"http", url + `tls { ca_cert_pem = "ca.pem" }`, "file()"},
		{"http", url + `host = ""`, "must not be empty"},
		{"http", url + `hosts = []`, "nothing to check"},
		{"http", url + `hosts = ["a", unknown, ""]`, "item 3 must not be empty"},
		{"http", url + "host = \"a\"\nhosts = [\"b\"]", "cannot be used with host"},
		{"http", url + "hosts = [\"a\", \"A:80\"]\nmin_passing = 2", "number of different hosts, 1"},
		{"http", url + "hosts = [" + strings.Repeat(`"a",`, 10_001) + "]", "the limit is 10000"},
		{"http", url + strings.Repeat("header { name = \"A\" }\n", 5001), "the limit is 5000"},
		{"http", url + `min_passing = 0`, "at least 1"},
		{"http", url + `timeout = 30`, "with a unit"},
		{"http", url + `interval = "0s"`, "longer than zero"},
		{"http", url + "consecutive_passes = 3\nmax_attempts = 2", "could never pass"},
		{"http", url + "consecutive_passes = 6\ntimeout = \"5s\"", "cannot be reached within the timeout"},
		{"http", url + `on_failure = "continue"`, `one of "fail", "warn"`},
		{"http", url + `bastion { host = null }`, "host is required"},
		{"http", url + `bastion { host = "" }`, "must not be empty"},
		{"http", url + "direct = true\nbastion { host = \"b\" }", "with direct = true"},
		{"http", url + "bastion { host = \"b\" }\nbastion {\nhost = \"c\"\nproxy_command = \"nc\"\n}", "only the first hop"},
		{"http", url + "bastion {\nhost = \"b\"\nproxy_url = \"http://u:p@proxy\"\n}", "provider block"},
		{"http", url + "bastion {\nhost = \"b\"\nproxy_url = \"proxy:3128\"\n}", "socks5://"},
		{"port", `port = 22`, "One of host and hosts"},
		{"port", `host = "a"`, "port is required"},
		{"port", "host = \"a\"\nport = 0", "from 1 to 65535"},
		{"port", "host = \"a\"\nport = 1.5", "whole number"},
		{"port", port + `protocol = "udp"`, "needs send and a response"},
		{"port", port + "protocol = \"udp\"\nreachable = false", "cannot be false for UDP"},
		{"port", port + "protocol = \"udp\"\nsend = \"x\"\nresponse { equals = \"x\" }\nbastion { host = \"b\" }", "cannot go through a bastion"},
		{"port", port + "reachable = false\nsend = \"x\"", "with reachable = false"},
		{"port", port + "reachable = false\nattempt_timeout = \"1ms\"", "at least 1s"},
		{"command", `command = "true"`, "One of host, hosts and local = true"},
		{"command", "command = \"true\"\nlocal = false\nhost = null", "One of host, hosts and local = true"},
		{"command", "local = true\ncommand = \" \\n\"", "must not be empty"},
		{"command", local + `host = "a"`, "with local = true"},
		{"command", local + `exit_codes = []`, "empty list"},
		{"command", local + `interpreter = ["/bin/bash"]`, `"-c"`},
		{"command", local + `environment = { "A;id" = "" }`, "letters, digits"},
		{"command", local + "environment = { A = \"\" }\nsecret_environment = { A = \"x\" }", "environment has too"},
		{"command", local + `sudo_user = "a b"`, "user's name"},
	} {
		checktest.Rejects(t, c[0], c[1], c[2])
	}
}

func TestRulesWaitForValuesThatAreNotKnownYet(t *testing.T) {
	t.Parallel()
	for _, c := range [][2]string{
		{"http", "url = \"http://a\"\nhosts = [unknown, unknown]\nmin_passing = 2"},
		{"http", "url = unknown\nhost = unknown\nhosts = [\"a\"]"},
		{"http", "url = \"http://a\"\nconsecutive_passes = 1000\ntimeout = unknown"},
		{"port", "host = unknown"},
		{"port", "hosts = [\"a:1\", \"a\"]\nport = unknown\nmin_passing = 2"},
		{"port", "host = \"a:1\"\nprotocol = \"udp\"\nsend = unknown\nresponse { equals = unknown }"},
		{"command", "command = unknown\nlocal = unknown"},
		{"command", "command = \"true\"\nhost = \"a\"\nbastion { host = unknown }"},
	} {
		if _, reading := checktest.NewProvider(t, "").Read(t, c[0], c[1]); len(reading.Problems) > 0 || !reading.Incomplete {
			t.Errorf("%s: %+v", c[1], reading)
		}
	}
}

func TestTheProvidersBastion(t *testing.T) {
	t.Parallel()
	known := checktest.NewProvider(t, `bastion { host = "b" }`)
	known.Rejects(t, "port", "host = \"a:22\"\nreachable = false", "must say where it looks from")
	known.Rejects(t, "command", "host = \"a\"\ncommand = \"true\"\nssh { proxy_command = \"nc\" }", "only the first hop")

	pending := checktest.NewProvider(t, `bastion { host = unknown }`)
	for config, mustWait := range map[string]bool{"": true, "direct = false": true, "direct = true": false} {
		if _, reading := pending.Read(t, "port", "host = \"a:22\"\n"+config); reading.Incomplete != mustWait {
			t.Errorf("with %q: %+v", config, reading)
		}
	}
}

func TestEveryArgumentIsDocumentedAndDeclaredOnce(t *testing.T) {
	t.Parallel()
	var walk func(where string, fields []*args.Field)
	walk = func(where string, fields []*args.Field) {
		seen := map[string]bool{}
		for _, field := range fields {
			if seen[field.Name] || !strings.HasSuffix(field.Doc, ".") {
				t.Errorf("%s.%s is declared twice, or its text is not a sentence: %q", where, field.Name, field.Doc)
			}
			seen[field.Name] = true
			walk(where+"."+field.Name, field.Fields)
		}
	}
	walk("provider", args.Describe(engine.ReadDefaults))
	for _, kind := range checks.Kinds {
		walk(kind.Name, checktest.Fields(kind, engine.AsResource))
		walk(kind.Name+".observed", kind.Observed)
	}
}

func TestKeyTextInTheWrongPlaceOrFormIsRefused(t *testing.T) {
	t.Parallel()
	key, pair := lab.NewKey(t, lab.Ed25519), lab.SelfSigned(t, "app.test")
	encoded := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	inSSH := func(name, value, want string) {
		t.Helper()
		checktest.Rejects(t, "command", "host = \"127.0.0.1\"\ncommand = \"true\"\nssh {\n"+checktest.Setting(name, value)+"\n}", name+" "+want)
	}
	inTLS := func(name, value, want string) {
		t.Helper()
		checktest.Rejects(t, "tls", "host = \"127.0.0.1\"\ntls {\n"+checktest.Setting(name, value)+"\n}", name+" "+want)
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
