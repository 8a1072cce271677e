package ssh_test

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	cryptossh "golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/connection"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/inventory"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/checktest"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/lab"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/sshserver"
)

// configuredSite is three servers, each with one user and a key of its own, and a directory of their files.
type configuredSite struct {
	t                 *testing.T
	dir               string
	outer, inner, web loopbackServer
	fill              *strings.Replacer
}

func newConfiguredSite(t *testing.T) *configuredSite {
	t.Helper()
	lab.Need(t, "ssh")
	s := &configuredSite{t: t, dir: lab.Dir(t)}
	values, knownHosts := []string{"$DIR", s.dir}, ""
	for name, server := range map[string]*loopbackServer{"outer": &s.outer, "inner": &s.inner, "web": &s.web} {
		*server = startLoopback(t, sshserver.Options{Admits: func(user string) bool { return user == name+"-user" }})
		s.write(name+"-user.key", server.PrivateKey)
		knownHosts += fmt.Sprintf("[127.0.0.1]:%d %s\n", server.Port, server.HostKey)
		values = append(values, "$"+name+"Port", fmt.Sprint(server.Port), "$"+name,
			fmt.Sprintf("HostName 127.0.0.1\nPort %d\nUser %s-user\nIdentityFile %s/%%r.key", server.Port, name, s.dir))
	}
	s.write("known", knownHosts)
	s.write("known by alias", "the-web "+s.web.HostKey+"\n")
	s.fill = strings.NewReplacer(values...)
	return s
}

func (s *configuredSite) write(name, content string) string {
	s.t.Helper()
	if err := os.WriteFile(filepath.Join(s.dir, name), []byte(content), 0o600); err != nil {
		s.t.Fatal(err)
	}
	return filepath.Join(s.dir, name)
}

func (s *configuredSite) configure(text string) string {
	return s.write("config", s.fill.Replace(text+"\nHost *\nUserKnownHostsFile $DIR/missing $DIR/known\nBatchMode yes\nUpdateHostKeys no\n"))
}

func (s *configuredSite) block(name string, lines ...string) string {
	return fmt.Sprintf("\n%s {\nconfig_file = %q\n%s\n}\n", name, s.dir+"/config", strings.Join(lines, "\n"))
}

func (s *configuredSite) logIn(host string, lines ...string) checktest.Outcome {
	s.t.Helper()
	return checktest.Run(s.t, "command", fmt.Sprintf("host = %q\ncommand = \"true\"\nmax_attempts = 1", host)+s.block("ssh", lines...))
}

// loginsBy returns how many logins something makes on the outer, inner and web servers.
func (s *configuredSite) loginsBy(work func()) (logins [3]int) {
	servers := []loopbackServer{s.outer, s.inner, s.web}
	for i, server := range servers {
		logins[i] = -server.Activity().Logins
	}
	work()
	for i, server := range servers {
		logins[i] += server.Activity().Logins
	}
	return logins
}

const jumpHosts = "\nHost outer\n$outer\nHost inner\n$inner\n"

func TestAConfigurationLeadsWhereItLeadsSSH(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ config, refusal string }{
		"plain":              {config: "Host Web1\n$web"},
		"letter case":        {config: "Host web1\nHostName 127.0.0.1\nPort $innerPort\nHost Web?\n$web"},
		"CRLF and equals":    {config: "Host=Web1\r\n  Compression = yes\r\n$web\r\n"},
		"Include":            {config: "Include $DIR/*.conf"},
		"Match":              {config: "Match originalhost web1 exec \"false\"\nPort 1\nMatch originalhost web1 exec \"test %n = Web1\"\n$web"},
		"Match leaves a job": {config: "Match exec \"sleep 3 &\"\n$web"},
		"jump":               {config: "Host Web1\n$web\nProxyJump outer" + jumpHosts},
		"list of jumps":      {config: "Host Web1\n$web\nProxyJump outer,inner" + jumpHosts + "ProxyJump ignored"},
		"jump of a jump":     {config: "Host Web1\n$web\nProxyJump inner" + jumpHosts + "ProxyJump outer"},
		"jump in full":       {config: "Host Web1\nProxyJump ssh://outer-user@127.0.0.1:$outerPort\nHost *\n$web"},
		"jump for all":       {config: "Host outer\nProxyJump none\n$outer\nHost *\nProxyJump outer\nHost Web1\n$web"},
		"proxy command":      {config: "Host Web1\n$web\nProxyCommand sh -c 'test %n = Web1 && exec ssh -F $DIR/config -W %h:%p outer'" + jumpHosts},
		"alias":              {config: "Host Web1\n$web\nHostKeyAlias the-web\nUserKnownHostsFile $DIR/missing \"$DIR/known by alias\""},
		"unknown alias":      {"Host Web1\n$web\nHostKeyAlias other", "is not known"},
		"unknown jump":       {"Host Web1\n$web\nProxyJump outer\nHost outer\n$outer\nUserKnownHostsFile none", "bastion outer: host key"},
		"wrong user":         {"Host Web1\nUser inner-user\n$web", `login refused for user "inner-user"`},
		"misspelt option":    {"HostNmae x", "line 1: Bad configuration option"},
		"named agent":        {config: "Host Web1\nHostName 127.0.0.1\nPort $webPort\nUser web-user\nIdentityAgent $DIR/agent"},
		"a key by its pub": {
			config: "Host Web1\nHostName 127.0.0.1\nPort $webPort\nUser web-user\nIdentityAgent $DIR/agent\nIdentitiesOnly yes\nIdentityFile $DIR/web.pub",
		},
		"identities only": {
			"Host Web1\nHostName 127.0.0.1\nPort $webPort\nUser web-user\nIdentityAgent $DIR/agent\nIdentitiesOnly yes\nIdentityFile $DIR/inner-user.key",
			"login refused",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newConfiguredSite(t)
			s.write("web.conf", s.fill.Replace("Host Web1\n$web\n"))
			s.serveAgent()
			file := s.configure(c.config)
			theirs := s.loginsBy(func() {
				if out, err := lab.Workstation(t).Command("ssh", "-F", file, "Web1", "true").CombinedOutput(); (err == nil) != (c.refusal == "") {
					t.Errorf("ssh gave %v: %s", err, out)
				}
			})
			ours := s.loginsBy(func() {
				if o := s.logIn("Web1"); c.refusal == "" {
					o.Holds()
				} else {
					o.CannotTell(c.refusal)
				}
			})
			if ours != theirs {
				t.Errorf("our logins were %v, and those of ssh %v", ours, theirs)
			}
		})
	}
}

// serveAgent offers the web server's key on a socket named "agent".
func (s *configuredSite) serveAgent() {
	s.t.Helper()
	keys := agent.NewKeyring()
	key, err := cryptossh.ParseRawPrivateKey([]byte(s.web.PrivateKey))
	if err != nil || keys.Add(agent.AddedKey{PrivateKey: key}) != nil {
		s.t.Fatal(err)
	}
	listed, _ := keys.List()
	s.write("web.pub", listed[0].String()+"\n")
	listener, err := net.Listen("unix", s.dir+"/agent")
	if err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(func() { _ = listener.Close() })
	checktest.ServeRaw(listener, func(conn net.Conn) { _ = agent.ServeAgent(keys, conn) })
}

func TestBlocksComeBeforeTheConfiguration(t *testing.T) {
	t.Parallel()
	s := newConfiguredSite(t)
	s.configure("Host web\n$inner\nProxyJump outer" + jumpHosts)
	asWeb := []string{`user = "web-user"`, checktest.Setting("private_key", s.web.PrivateKey)}
	address := fmt.Sprint("web:", s.web.Port)
	want := func(logins [3]int, work func()) {
		t.Helper()
		if got := s.loginsBy(work); got != logins {
			t.Errorf("want the logins %v, got %v", logins, got)
		}
	}
	want([3]int{1, 0, 1}, func() { s.logIn(address, asWeb...).Holds() })
	want([3]int{1, 0, 1}, func() { s.logIn("web", append(asWeb, fmt.Sprint("port = ", s.web.Port))...).Holds() })
	want([3]int{0, 0, 1}, func() {
		s.logIn("web", append(asWeb, checktest.Setting("proxy_url", proxyTo(t, s.web)), "trust_on_first_use = true",
			`known_hosts_file = "none"`)...).Holds()
	})
	want([3]int{0, 1, 1}, func() {
		checktest.NewProvider(t, s.block("ssh")+`bastion { host = "inner" }`).
			Once(t, "command", fmt.Sprintf("host = %q\ncommand = \"true\"\nssh {\n%s\n}", address, strings.Join(asWeb, "\n"))).Holds()
	})
	want([3]int{1, 1, 0}, func() {
		checktest.Once(t, "port", checktest.Setting("host", s.web.address.String())+s.block("bastion", `host = "web"`)).Holds()
	})

	s.logIn("web", checktest.HostKeys(s.web.HostKey)).CannotTell("ssh: host key", "is not in host_keys")
	s.logIn("web", checktest.HostKeys(s.inner.HostKey), `known_hosts_file = "none"`).CannotTell("bastion outer: host key", "is not known")
	s.logIn("web", checktest.HostKeys(s.inner.HostKey, s.outer.HostKey), `known_hosts_file = "none"`).Holds()
}

func TestAConfigurationNeverFreesAHostOfItsKey(t *testing.T) {
	t.Parallel()
	s := newConfiguredSite(t)
	const lax = "\nHost *\nStrictHostKeyChecking no\nUserKnownHostsFile /dev/null"
	s.configure("Host web\n$web" + lax)
	s.logIn("web").CannotTell("is not known", "using "+s.dir+"/config")

	p := checktest.NewProvider(t, "")
	config := "host = \"web\"\ncommand = \"true\"" + s.block("ssh", checktest.AnyHostKey)
	first := p.Run(t, "command", config).Holds()
	s.configure("Host web\n$inner\nProxyJump outer" + jumpHosts + lax)
	check, _ := p.Read(t, "command", config)
	if drift := check.Run(t.Context(), engine.Options{Pool: p.Pool, FirstKeys: first.FirstKeys}); drift.Passed() || s.inner.Activity().Logins > 0 {
		t.Error(drift.Message())
	}
	if p.Run(t, "command", config).Holds(); s.inner.Activity().Logins != 1 {
		t.Error("a later check did not read the file afresh")
	}
}

func TestFaultsOfAConfigurationEndTheCheck(t *testing.T) {
	t.Parallel()
	s := newConfiguredSite(t)
	run := func(want string) {
		t.Helper()
		checktest.Run(t, "command", "host = \"web\"\ncommand = \"true\""+s.block("ssh")).CannotTell(want, "1 attempt")
	}
	run("config cannot be read: no such file")
	for config, want := range map[string]string{
		"Host web\nProxyJump a\nHost a\nProxyJump b\nHost b\nProxyJump a": "lead in a circle",
		"HostName a;b":                          "gives the HostName",
		"ProxyCommand true\nProxyUseFdpass yes": "ProxyUseFdpass",
	} {
		s.configure(config)
		run(want)
	}
	checktest.Once(t, "command", "host = \"web\"\ncommand = \"true\""+s.web.block("ssh")+s.outer.block("bastion", `user = "outer-user"`)).
		CannotTell("the name does not resolve", `set config_file = "~/.ssh/config"`)
}

func TestSuitesAndInventoriesFollowTheConfiguration(t *testing.T) {
	t.Parallel()
	s := newConfiguredSite(t)
	s.configure("Host Web1\n$web\nProxyJump outer,inner\nHostKeyAlias the-web\nUserKnownHostsFile \"$DIR/known by alias\"" + jumpHosts)
	target := s.block("ssh") + "target {\nname = \"web\"\nhost = \"Web1\"\n}\n"
	suite := func(lines string) {
		t.Helper()
		// The directory holds the keys, of which those that are used must stay behind.
		checktest.Once(t, "suite", lines+checktest.Setting("directory", s.dir)+"\n"+target+
			checktest.Setting("command", `ssh -F "$VALIDATE_SSH_CONFIG" web true; [ -e config ]; [ ! -e web-user.key ]`)).Holds()
	}
	if got := s.loginsBy(func() { suite("local = true\n") }); got != [3]int{1, 1, 1} {
		t.Errorf("the logins were %v", got)
	}
	suite("local = true\nforward_agent = true\n")

	read := func(b *args.Block) inventory.Config { return inventory.Read(b, connection.Defaults{}) }
	config, _ := args.Read(checktest.Parse(t, args.Describe(read), strings.Replace(target, "ssh {", "ssh {\nlegacy_algorithms = true", 1)), read)
	texts, err := config.Describe()
	if err != nil {
		t.Fatal(err)
	}
	s.configure("") // The description stands alone.
	if got := s.loginsBy(func() {
		lab.Workstation(t).Run("ssh", "-F", s.write("described", texts.SSHConfig), "web",
			"true")
	}); got != [3]int{1, 1, 1} {
		t.Errorf("the logins were %v, with:\n%s", got, texts.SSHConfig)
	}
}
