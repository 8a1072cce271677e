package suite_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/connection"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/inventory"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/checktest"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/lab"
)

// chain is a target behind two bastions, each with a key of its own.
type chain struct{ outer, inner, db *lab.SSHServer }

func newChain(t *testing.T) chain {
	t.Helper()
	outer := lab.NewMachine(t)
	inner := outer.NewMachine()
	return chain{outer.StartSSHD(), inner.StartSSHD(), inner.NewMachine().StartSSHD()}
}

func (c chain) bastions() string { return c.outer.BastionBlock() + c.inner.BastionBlock() }

func targetOf(login lab.Login, lines ...string) string {
	return fmt.Sprintf("\ntarget {\nname = \"db\"\nhost = %q\n%s\n}\n", login.Address(), strings.Join(lines, "\n"))
}

func blockOfSSH(lines ...string) string { return "\nssh {\n" + strings.Join(lines, "\n") + "\n}\n" }

const (
	viaOpenSSH = `ssh -F "$VALIDATE_SSH_CONFIG" db 'echo reached $SSH_CONNECTION'`
	viaNetSSH  = `ruby -rnet/ssh -e 'Net::SSH.start("db", nil, config: ENV["VALIDATE_SSH_CONFIG"], non_interactive: ` +
		`true) { |s| puts s.exec!("echo reached") }'`
)

func TestSuiteReachesTargetsFromWhereItRuns(t *testing.T) {
	lab.Need(t, "ssh")
	lab.Need(t, "ssh-add")
	t.Parallel()
	c, dir := newChain(t), suiteDir(t, "")
	p := checktest.NewProvider(t, c.bastions())
	run := func(command string, lines ...string) checktest.Outcome {
		t.Helper()
		return p.Once(t, "suite", suiteOf(dir, command, append(lines, targetOf(c.db.Login))...))
	}
	reach := viaOpenSSH + " | grep -F ' " + c.db.Host + " 22'"
	keys := func(n int) string {
		return fmt.Sprintf("\n[ $(ssh-add -l | wc -l) = %d ]; if grep -r 'PRIVATE KEY' ..; then false; fi", n)
	}
	const agent = "forward_agent = true"
	asText := blockOfSSH(checktest.Setting("private_key", c.db.Key.PEM), checktest.HostKeys(c.db.HostKeys[lab.Ed25519].Public))

	run(reach, "local = true", c.db.SSHBlock()).Holds()
	run(reach+keys(3), "local = true", agent, asText).Holds()
	run(reach+keys(2), checktest.Setting("host", c.outer.Host), agent, asText).Holds()
	run(reach+keys(1), checktest.Setting("host", c.inner.Host), agent, asText).Holds()
	run(reach+keys(1), checktest.Setting("host", c.db.Host), agent, asText).Holds()
	run(viaOpenSSH, checktest.Setting("host", c.inner.Host), c.db.SSHBlock()).
		Fails("through bastion "+c.outer.Host, "Permission denied", "With forward_agent = true")

	// The connection that brought the agent serves no other check.
	p.Once(t, "command", checktest.OnHost(c.db.Login)+`command = "[ -z \"$SSH_AUTH_SOCK\" ]"`).Holds()
}

func TestSuiteAgentEndsWithTheCommand(t *testing.T) {
	lab.Need(t, "ssh-add")
	checktest.ForEachWayToRun(t, func(t *testing.T, where string) {
		t.Helper()
		if strings.HasPrefix(where, "local") {
			where += blockOfSSH(checktest.Setting("private_key", lab.NewKey(t, lab.RSA).PEM))
		}
		o := checktest.Once(t, "suite", where+suiteOf(suiteDir(t, ""), `ssh-add -l >&2; printf %s "$SSH_AUTH_SOCK"`, "forward_agent = true",
			"store_output = true")).Holds()
		lab.Eventually(t, "the socket to go", func() bool {
			_, err := os.Stat(o.Observed("stdout"))
			return err != nil
		})
	})
}

func TestSuiteAgentRefused(t *testing.T) {
	t.Parallel()
	sshd := lab.Workstation(t).StartSSHD("AllowAgentForwarding no")
	checktest.Run(t, "suite", checktest.OnHost(sshd.Login)+suiteOf(suiteDir(t, ""), "true", "forward_agent = true")).
		CannotTell("does not allow agent forwarding", "1 attempt")
}

func TestSuiteSharesTheProvidersTrust(t *testing.T) {
	lab.Need(t, "ssh")
	t.Parallel()
	front := lab.NewMachine(t)
	bastion, db := front.StartSSHD(), front.NewMachine().StartSSHD()
	dir, stranger := suiteDir(t, ""), lab.NewKey(t, lab.Ed25519)
	revoked := "@revoked " + strings.ReplaceAll(strings.TrimSpace(db.KnownHosts()), "\n", "\n@revoked ") + "\n"
	for name, c := range map[string]struct {
		trust   string
		trusted bool
	}{
		"key":               {checktest.HostKeys(db.HostKeys[lab.ECDSA].Public), true},
		"fingerprint":       {checktest.HostKeys(ssh.FingerprintSHA256(db.HostKeys[lab.ECDSA].Signer.PublicKey())), true},
		"known hosts":       {checktest.Setting("known_hosts_file", checktest.Saved(t, db.KnownHosts())), true},
		"first use":         {checktest.AnyHostKey, true},
		"unknown":           {"", false},
		"other key":         {checktest.HostKeys(stranger.Public) + "\n" + checktest.AnyHostKey, false},
		"other fingerprint": {checktest.HostKeys(ssh.FingerprintSHA256(stranger.Signer.PublicKey())), false},
		"revoked":           {checktest.Setting("known_hosts_file", checktest.Saved(t, db.KnownHosts()+revoked)), false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			lab.NeedGem(t, "net/ssh")
			p := checktest.NewProvider(t, bastion.BastionBlock())
			for client, refusal := range map[string]string{viaOpenSSH: "Host key verification failed", viaNetSSH: "Net::SSH::HostKey"} {
				o := p.Once(t, "suite", suiteOf(dir, client+" 2>&1", checktest.Setting("host", bastion.Host), "forward_agent = true",
					blockOfSSH(checktest.Setting("private_key_file", db.Key.File), c.trust), targetOf(db.Login)))
				if c.trusted {
					o.Holds()
				} else {
					o.Fails(refusal).Withholds("reached")
				}
			}
		})
	}
}

func TestSuiteHoldsATargetToItsFirstKey(t *testing.T) {
	lab.Need(t, "ssh")
	t.Parallel()
	machine := lab.NewMachine(t)
	db := machine.StartSSHD()
	config := suiteOf(suiteDir(t, ""), viaOpenSSH, "local = true", "max_attempts = 1",
		blockOfSSH(checktest.Setting("private_key_file", db.Key.File), checktest.AnyHostKey), targetOf(db.Login))
	p := checktest.NewProvider(t, "")
	first := p.Run(t, "suite", config).Holds()

	db.Stop()
	machine.StartSSHD().Authorize(db.Key.Public)
	p.Run(t, "suite", config).Fails("Host key verification failed")
	later := checktest.NewProvider(t, "")
	check, _ := later.Read(t, "suite", config)
	if check.ForDrift().Run(t.Context(), engine.Options{Pool: later.Pool, FirstKeys: first.FirstKeys}).Passed() {
		t.Error("a drift check accepted another key")
	}
	checktest.Run(t, "suite", config).Holds()
}

// described saves the results of a validate_inventory in a directory, which it returns.
func described(t *testing.T, dir, config string) string {
	t.Helper()
	texts, err := describeInventory(t, config)
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{"ssh_config": texts.SSHConfig, "inventory.yml": texts.Ansible, "known hosts": texts.KnownHosts} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func describeInventory(t *testing.T, config string) (inventory.Texts, error) {
	t.Helper()
	reader := func(b *args.Block) inventory.Config { return inventory.Read(b, connection.Defaults{}) }
	read, reading := args.Read(checktest.Parse(t, args.Describe(reader), config), reader)
	if len(reading.Problems) > 0 {
		t.Fatalf("%+v", reading.Problems)
	}
	return read.Describe()
}

// runWithInventory runs a client on a saved inventory, with the variables that a suite has.
func runWithInventory(t *testing.T, dir, command string) (string, error) {
	t.Helper()
	lab.Need(t, "ssh")
	out, err := lab.Workstation(t).Command("env", "LC_ALL=C.UTF-8", "VALIDATE_SSH_CONFIG="+dir+"/ssh_config",
		"ANSIBLE_INVENTORY="+dir+"/inventory.yml", "sh", "-c", command).CombinedOutput()
	return string(out), err
}

func TestInventoryLeadsToTargets(t *testing.T) {
	lab.NeedGem(t, "net/ssh")
	t.Parallel()
	lab.Need(t, "ansible")
	c, stranger := newChain(t), lab.NewKey(t, lab.Ed25519)
	odd := filepath.Join(lab.Dir(t), `it's a "%h" $key {{ 1 }}`)
	lab.Workstation(t).Run("cp", c.db.Key.File, odd)
	login := c.bastions() + blockOfSSH(checktest.Setting("private_key_file", odd), checktest.HostKeys(stranger.Public))
	own := checktest.HostKeys(c.db.HostKeys[lab.RSA].Public)
	const viaAnsible = `ANSIBLE_HOST_KEY_CHECKING=false ANSIBLE_SSH_ARGS=-C ansible db -m raw -a 'echo reached'`
	want := func(reached bool, dir, config string, clients ...string) {
		t.Helper()
		described(t, dir, config)
		for _, client := range clients {
			out, err := runWithInventory(t, dir, client)
			if reached && err != nil || !reached && (err == nil || !strings.Contains(out, "Host key verification failed")) {
				t.Errorf("%s: %v\n%s\nwith:\n%s", client, err, out, checktest.ContentOf(t, dir+"/ssh_config"))
			}
		}
	}
	dir := lab.Dir(t)
	want(true, dir, login+targetOf(c.db.Login, own), viaOpenSSH, viaAnsible)
	want(false, dir, login+targetOf(c.db.Login), viaOpenSSH, viaAnsible)
	want(true, dir, login+targetOf(c.db.Login, checktest.HostKeys(ssh.FingerprintSHA256(c.db.HostKeys[lab.Ed25519].Signer.PublicKey()))),
		viaOpenSSH)
	want(false, dir, login+targetOf(c.db.Login, checktest.HostKeys(ssh.FingerprintSHA256(stranger.Signer.PublicKey()))), viaOpenSSH)
	want(true, dir, c.bastions()+c.db.SSHBlock()+targetOf(c.db.Login)+checktest.Setting("known_hosts_path", dir+"/known hosts"),
		viaOpenSSH, viaNetSSH)
}

func TestInventoryThroughProxies(t *testing.T) {
	t.Parallel()
	lab.Need(t, "nc")
	front := lab.NewMachine(t)
	db := front.NewMachine().StartSSHD()
	front.Start("", "microsocks", "-p", "1080")
	front.WaitForPort(1080)
	for _, proxy := range []string{
		checktest.Setting("proxy_url", "socks5://"+front.HostPort(1080)),
		checktest.Setting("proxy_command", `test "100%%" = '100%%' && nc -X 5 -x `+front.HostPort(1080)+" \\\n %h %p"),
	} {
		if out, err := runWithInventory(t, described(t, lab.Dir(t), db.SSHBlock(proxy)+targetOf(db.Login)), viaOpenSSH); err != nil {
			t.Errorf("%s: %v\n%s", proxy, err, out)
		}
	}
	for line, want := range map[string]string{
		checktest.Setting("proxy_url", "socks5://me@proxy"):        "Use proxy_command",
		checktest.Setting("proxy_command", "a\nLocalCommand b"):    "must be one line",
		checktest.Setting("user", "a\nLocalCommand b"):             "user cannot be given to ssh",
		checktest.Setting("private_key_file", "/keys/${HOME}/key"): "cannot be given to ssh",
	} {
		if _, err := describeInventory(t, blockOfSSH(line)+targetOf(db.Login)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", line, err, want)
		}
	}
}

func TestInventoryKeepsTextAsText(t *testing.T) {
	t.Parallel()
	lab.Need(t, "ansible")
	values := []string{
		"{{ 6 * 7 }}", "{% if x %}", "{# c #}", "[1, 2]", `{"a": 1}`, "True", "no", "010", "1:30", "null", "",
		" a\nb: c\n", `"'\`, "é\u2028\t", "!vault x", "*a", "%(directory)s",
		"#jinja2:variable_start_string:'<',variable_end_string:'>'\n<6*7>",
	}
	vars, entries, echoes := map[string]string{}, "", ""
	for i, value := range values {
		name := fmt.Sprint("v", i)
		vars[name], entries, echoes = value, entries+checktest.Setting(name, value)+"\n", echoes+fmt.Sprintf(`%[1]s: "{{ %[1]s | string }}", `, name)
	}
	users := map[string]string{"Web.1": `CORP\first last`, "no": "a'b $c #d", "010": "me@example.com", "fd00__7": "{{ 6 * 7 }}"}
	blocks := []string{"target {\nhost = \"[fd00::7]:2222\"\n" + checktest.Setting("user", users["fd00__7"]) +
		"\ngroups = [\"yes\", \"yes\"]\nvars = {\n" + entries + "}\n}\n"}
	for name, user := range users {
		if name != "fd00__7" {
			blocks = append(blocks, "target {", checktest.Setting("name", name), checktest.Setting("host", "host-"+name+".internal"),
				checktest.Setting("user", user), "}")
		}
	}
	dir := described(t, lab.Dir(t), strings.Join(blocks, "\n"))
	for name, user := range users {
		if out, err := runWithInventory(t, dir, `ssh -G -F "$VALIDATE_SSH_CONFIG" `+name); err != nil || !strings.Contains(out, "\nuser "+user+"\n") {
			t.Errorf("%s: want the user %q: %v\n%s", name, user, err, out)
		}
	}

	vars["user"], vars["names"] = users["fd00__7"], "010 Web.1 fd00__7 no"
	play := checktest.Saved(t, `- {hosts: "yes", gather_facts: false, tasks: [debug: {msg: {`+echoes+
		`user: "{{ ansible_user }}", names: "{{ groups.all | sort(case_sensitive=true) | join(' ') }}"}}]}`)
	out, err := runWithInventory(t, dir, "ansible-playbook "+play)
	_, printed, _ := strings.Cut(out, "ok: [fd00__7] => ")
	var result struct{ Msg map[string]string }
	if err != nil || json.NewDecoder(strings.NewReader(printed)).Decode(&result) != nil || !maps.Equal(result.Msg, vars) {
		t.Errorf("want %q: %v\n%s", vars, err, out)
	}
}

// The attempt that fetches db's key runs out of time while it waits for a target that is silent.
func TestSuiteKeepsAFetchedKeyUntilItIsWritten(t *testing.T) {
	t.Parallel()
	db, silent := lab.NewMachine(t).StartSSHD(), lab.NewMachine(t)
	other := silent.StartSSHD()
	rule := silent.Drop(22)
	fingerprint := func(s *lab.SSHServer) string {
		return checktest.HostKeys(ssh.FingerprintSHA256(s.HostKeys[lab.Ed25519].Signer.PublicKey()))
	}
	knowsKey := "grep -qF " + strings.Fields(db.HostKeys[lab.Ed25519].Public)[1] + " ../known_hosts"
	wait := checktest.NewProvider(t, "").Start(t.Context(), t, "suite", suiteOf(suiteDir(t, ""), knowsKey,
		"local = true", `attempt_timeout = "2s"`, `timeout = "1m"`, targetOf(db.Login, fingerprint(db)),
		fmt.Sprintf("target {\nname = \"other\"\nhost = %q\n%s\n}", other.Address(), fingerprint(other))))
	time.Sleep(5 * time.Second)
	rule.Remove()
	wait().Holds()
}
