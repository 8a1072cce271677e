package connection_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/connection"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/checktest"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/sshserver"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/ssh"
)

type loginCheck struct {
	connection.Targets
	onward connection.Onward
}

func readLoginCheck(t *testing.T, provider, check string) (loginCheck, args.Reading) {
	t.Helper()
	defaults, reading := args.Read(checktest.Parse(t, args.Describe(connection.ReadDefaults), provider), connection.ReadDefaults)
	if len(reading.Problems) > 0 {
		t.Fatalf("%+v", reading.Problems)
	}
	read := func(b *args.Block) loginCheck {
		targets, onward := connection.NewReader(b, defaults).ReadOnwardTargets()
		return loginCheck{targets, onward}
	}
	return args.Read(checktest.Parse(t, args.Describe(read), check), read)
}

func summary(route ssh.Route) string {
	var hops []string
	for _, hop := range route {
		c := hop.Credentials
		words := fmt.Sprint(hop.User, "@", hop.Address, " ", c.PrivateKeyFile, " ", c.Password, " ", hop.ProxyCommand, " ",
			hop.Config.File, " ", hop.Config.Alias)
		hops = append(hops, strings.Join(strings.Fields(words), " "))
	}
	return strings.Join(hops, ", ")
}

func TestRoutesAreMadeOfTheCheckAndTheProvider(t *testing.T) {
	const provider = `
		ssh {
			user = "me"
			port = 2222
			private_key_file = "key"
			password = "word"
			proxy_command = "proxy"
		}
		bastion { host = "jump" }`
	for _, c := range []struct{ provider, check, route, described string }{
		{provider, `host = "web"`, "me@jump:22 key proxy, me@web:2222 key word", "through bastion jump"},
		{provider, "host = \"web:22\"\ndirect = true", "me@web:22 key word proxy", "with no bastion"},
		{provider, "host = \"web\"\nssh { password = \"own\" }", "me@jump:22 key proxy, me@web:2222 own", "through bastion jump"},
		{provider, `host = "jump"`, "me@jump:22 key proxy", "the bastion"},
		{provider, `local = true`, "", ""},
		{
			provider, "host = \"web\"\nbastion { host = \"a:1\" }\nbastion { host = \"b\" }",
			"me@a:1 key proxy, me@b:22 key, me@web:2222 key word", "through bastions a:1, then b",
		},
		{`ssh { config_file = "file" }`, `host = " Web1 "`, "@web1 file Web1", "using file"},
		{
			`ssh { config_file = "file" }`, "host = \"Web1:2\"\nbastion { host = \"Jump\" }", "@jump file Jump, @web1:2 file Web1",
			"through bastion jump",
		},
	} {
		check, reading := readLoginCheck(t, c.provider, c.check)
		if len(reading.Problems) > 0 {
			t.Fatalf("%s: %+v", c.check, reading.Problems)
		}
		if route, described := summary(check.onward.To(check.List[0])), check.Route.Describe(check.List); route != c.route || described != c.described {
			t.Errorf("%s: got %q, %q", c.check, route, described)
		}
		if identity := check.Route.Identity(); strings.Contains(identity, "word") {
			t.Errorf("%s: the identity is %q", c.check, identity)
		}
	}
}

func TestARouteGoesOnFromWhereTheCheckRuns(t *testing.T) {
	const provider = "ssh {\nuser = \"me\"\nproxy_command = \"proxy\"\n}\nbastion { host = \"a\" }\nbastion { host = \"b\" }"
	for check, want := range map[string]string{
		"local = true": "me@a:22 proxy, me@b:22, me@:22", `host = "a"`: "me@b:22, me@:22", `host = "web"`: "me@:22",
	} {
		read, _ := readLoginCheck(t, provider, check)
		if got := summary(read.onward.From(read.List[0]).Hops()); got != want {
			t.Errorf("%s: got %s", check, got)
		}
	}
}

// A change of identity runs a check again, so that of an older configuration must stay as it is.
func TestIdentity(t *testing.T) {
	for provider, want := range map[string]string{
		"ssh {\nuser = \"me\"\nproxy_url = \"socks5://u:secret@p\"\n}": "me\n\n\np:1080\n:22",
		`ssh { config_file = "file" }`:                                 "\n\n\nfile\n",
	} {
		if check, _ := readLoginCheck(t, provider, `host = "web"`); check.Route.Identity() != want {
			t.Errorf("%s: got %q", provider, check.Route.Identity())
		}
	}
}

func TestBadRoutesAreRefusedAtPlan(t *testing.T) {
	for check, want := range map[string]string{
		`ssh { proxy_url = "http://me:secret@proxy" }`:                                "stored in state",
		`ssh { proxy_url = "proxy" }`:                                                 "must be a URL",
		"ssh {\nproxy_url = \"http://p\"\nproxy_command = \"c\"\n}":                   "with proxy_command",
		"bastion { host = \"a\" }\nssh { proxy_command = \"c\" }":                     "only the first hop",
		"bastion { host = \"a\" }\nbastion {\nhost = \"b\"\nproxy_command = \"c\"\n}": "only the first hop",
		"bastion { host = \"a\" }\ndirect = true":                                     "with direct = true",
		`ssh { host_keys = ["known_hosts"] }`:                                         "must be a public key",
		`ssh { config_file = "Host web\n  HostName 10.0.0.1\n" }`:                     "must be a path",
		`hosts = ["db"]`: "cannot be used with host",
	} {
		if _, reading := readLoginCheck(t, "", "host = \"web\"\n"+check); !strings.Contains(fmt.Sprint(reading.Problems), want) {
			t.Errorf("%s: want %q, got %+v", check, want, reading.Problems)
		}
	}
}

func TestASessionKeepsTheKeysThatItAndEarlierRunsTrusted(t *testing.T) {
	server, err := sshserver.Start()
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	pool, address := ssh.NewPool(), fmt.Sprint(server.Host, ":", server.Port)
	defer pool.Close()
	check, _ := readLoginCheck(t, "", fmt.Sprintf("host = %q\nssh {\n%s\n%s\nknown_hosts_file = \"none\"\n}",
		address, checktest.Setting("private_key", server.PrivateKey), checktest.AnyHostKey))
	session := &connection.Session{Pool: pool, EarlierKeys: map[string]string{"down:22": "kept"}}
	for range 2 {
		machine, err := check.Route.Connect(t.Context(), session, check.List[0])
		if err != nil {
			t.Fatal(err)
		}
		session.Failed(machine)
		machine.Release()
	}
	if keys := session.FirstKeys(); len(keys) != 2 || keys[address] != server.HostKey || server.Activity().Logins != 1 {
		t.Errorf("%v, after %d logins", keys, server.Activity().Logins)
	}

	planning := &connection.Session{Pool: pool, NoNewKeys: true}
	if _, err := check.Route.Connect(t.Context(), planning, check.List[0]); err == nil || !strings.Contains(err.Error(), "not been trusted yet") {
		t.Errorf("with no earlier key, got %v", err)
	}
	planning.EarlierKeys = session.FirstKeys()
	if _, err := check.Route.Connect(t.Context(), planning, check.List[0]); err != nil {
		t.Errorf("with an earlier key, got %v", err)
	}
}
