package ssh_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/checktest"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/lab"
)

// logIn runs a command with the given inside of an ssh block.
func logIn(t *testing.T, server lab.Login, lines ...string) checktest.Outcome {
	t.Helper()
	return checktest.Once(t, "command", loginConfig(server, lines...))
}

func loginConfig(server lab.Login, lines ...string) string {
	return fmt.Sprintf("command = \"true\"\nhost = %q\nssh {\nuser = %q\n%s\n}\n", server.Address(), server.User, strings.Join(lines, "\n"))
}

func TestKeys(t *testing.T) {
	t.Parallel()
	here := lab.Workstation(t)
	sshd := here.StartSSHD()
	for name, options := range map[string][]string{
		"ed25519":           {"-t", "ed25519", "-N", ""},
		"ed25519 encrypted": {"-t", "ed25519", "-a", "1", "-N", "open sesame"},
		"ecdsa PKCS8":       {"-t", "ecdsa", "-m", "PKCS8", "-N", ""},
		"rsa PEM encrypted": {"-t", "rsa", "-b", "2048", "-m", "PEM", "-N", "open sesame"},
	} {
		file := filepath.Join(lab.Dir(t), "key")
		here.Run("ssh-keygen", append(options, "-q", "-f", file)...)
		sshd.Authorize(checktest.ContentOf(t, file+".pub"))
		const passphrase = `passphrase = "open sesame\n"`
		for _, key := range checktest.AsPeopleSaveIt(checktest.ContentOf(t, file)) {
			logIn(t, sshd.Login, checktest.AnyHostKey, passphrase, checktest.Setting("private_key", key)).Holds()
		}
		logIn(t, sshd.Login, checktest.AnyHostKey, passphrase, checktest.Setting("private_key_file", file)).Holds()
		if strings.HasSuffix(name, "encrypted") {
			logIn(t, sshd.Login, checktest.Setting("private_key_file", file)).CannotTell("is encrypted. Set passphrase")
			logIn(t, sshd.Login, checktest.Setting("private_key_file", file), `passphrase = "not-it"`).CannotTell("passphrase is wrong")
		}
	}
	logIn(t, sshd.Login, checktest.AnyHostKey, checktest.Setting("private_key", sshd.Key.PEM)).
		CannotTell("ssh: login refused for user", ssh.FingerprintSHA256(sshd.Key.Signer.PublicKey()))
}

func TestWhatIsNotAKeyIsNamedAndNotQuoted(t *testing.T) {
	t.Parallel()
	key := lab.NewKey(t, lab.Ed25519)
	server := lab.Login{Host: "127.0.0.1", Port: lab.Workstation(t).FreePort(), User: "u"}
	for line, want := range map[string]string{
		checktest.Setting("private_key", key.Public):                             "is a public key",
		checktest.Setting("private_key", "~/.ssh/id_ed25519"):                    "give it as private_key_file",
		checktest.Setting("private_key", key.PEM[:200]):                          "damaged, cut short",
		checktest.Setting("private_key", strings.ReplaceAll(key.PEM, "\n", " ")): "lost its line breaks",
		checktest.Setting("private_key", "PuTTY-User-Key-File-3: ssh-ed25519"):   "puttygen",
		checktest.Setting("private_key_file", key.PEM):                           "must be a path",
		checktest.Setting("certificate", key.Public):                             "not an OpenSSH user certificate",
		checktest.HostKeys("SHA256:short"):                                       "not a whole fingerprint",
		checktest.HostKeys("~/.ssh/known_hosts"):                                 "must be a public key",
		checktest.HostKeys(""):                                                   "holds no key",
	} {
		checktest.Rejects(t, "command", loginConfig(server, line), want)
	}
	logIn(t, server, checktest.Setting("private_key_file", key.File+".pub")).CannotTell("is a public key")
	logIn(t, server, checktest.Setting("private_key_file", "/missing")).CannotTell("/missing cannot be read: no such file")
	logIn(t, server, checktest.Setting("private_key_file", checktest.Saved(t, key.PEM[:200]))).CannotTell("damaged").Withholds(key.PEM[40:70])
	logIn(t, server, "agent = true").CannotTell("no key or password", "SSH_AUTH_SOCK is not set")
}

func TestUserCertificates(t *testing.T) {
	t.Parallel()
	here, authority := lab.Workstation(t), lab.NewKey(t, lab.Ed25519)
	sshd := here.StartSSHD("TrustedUserCAKeys " + authority.File + ".pub")
	key := lab.NewKey(t, lab.RSA)
	inline := checktest.Setting("private_key", key.PEM)
	logIn(t, sshd.Login, checktest.AnyHostKey, inline).CannotTell("login refused")

	here.Run("ssh-keygen", "-q", "-s", authority.File, "-I", "test", "-n", sshd.User, key.File+".pub")
	for _, certificate := range checktest.AsPeopleSaveIt(checktest.ContentOf(t, key.File+"-cert.pub")) {
		logIn(t, sshd.Login, checktest.AnyHostKey, inline, checktest.Setting("certificate", certificate)).Holds()
	}
	logIn(t, sshd.Login, checktest.AnyHostKey, checktest.Setting("private_key_file", key.File)).Holds()
	logIn(t, sshd.Login, checktest.Setting("private_key", sshd.Key.PEM),
		checktest.Setting("certificate", checktest.ContentOf(t, key.File+"-cert.pub"))).CannotTell("belongs to none")

	here.Run("ssh-keygen", "-q", "-s", authority.File, "-I", "test", "-n", sshd.User, "-V", "-2h:-1h", key.File+".pub")
	logIn(t, sshd.Login, inline, checktest.Setting("certificate", checktest.ContentOf(t, key.File+"-cert.pub"))).CannotTell("certificate expired at")
}

func TestPasswords(t *testing.T) {
	t.Parallel()
	account := lab.NewAccount(t, lab.AccountOptions{Password: "correct horse"})
	for name, config := range map[string][]string{
		"password":             {"PasswordAuthentication yes", "KbdInteractiveAuthentication no"},
		"keyboard-interactive": {"PasswordAuthentication no", "KbdInteractiveAuthentication yes", "UsePAM yes"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := lab.NewMachine(t).StartSSHD(config...).As(account.Name)
			logIn(t, server, checktest.AnyHostKey, `password = "correct horse"`).Holds()
			logIn(t, server, checktest.AnyHostKey, `password = "wrong horse"`).CannotTell("login refused", "with the password").Withholds("wrong horse")
		})
	}
	t.Run("key and then password", func(t *testing.T) {
		t.Parallel()
		server := lab.NewMachine(t).StartSSHD("PasswordAuthentication yes", "AuthenticationMethods publickey,password").As(account.Name)
		logIn(t, server, checktest.AnyHostKey, `password = "correct horse"`, checktest.Setting("private_key", server.Key.PEM)).Holds()
		logIn(t, server, checktest.AnyHostKey, `password = "correct horse"`).CannotTell("accepts only publickey")
	})
}

func TestAgentAndUsualFiles(t *testing.T) {
	here := lab.Workstation(t)
	sshd, home := here.StartSSHD("MaxAuthTries 3"), t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("SSH_AUTH_SOCK", filepath.Join(lab.Dir(t), "agent"))
	here.Start("SSH_AUTH_SOCK", "ssh-agent", "-D", "-a", os.Getenv("SSH_AUTH_SOCK"))
	for range 7 {
		here.Run("ssh-add", lab.NewKey(t, lab.Ed25519).File)
	}
	logIn(t, sshd.Login, checktest.AnyHostKey).CannotTell("login refused", "with 7 keys")

	usual := lab.NewKey(t, lab.ECDSA)
	here.Run("install", "-D", usual.File, home+"/.ssh/id_ecdsa")
	here.Run("cp", checktest.Saved(t, sshd.KnownHosts()), home+"/.ssh/known_hosts")
	sshd.Authorize(usual.Public)
	logIn(t, sshd.Login).Holds()
	logIn(t, sshd.Login, `private_key_file = "~/.ssh/id_ecdsa"`).Holds()
	logIn(t, sshd.Login, "agent = true").CannotTell("login refused")

	last := lab.NewKey(t, lab.RSA) // The server takes no SHA-1 signature.
	here.Run("ssh-add", last.File)
	sshd.Authorize(last.Public)
	logIn(t, sshd.Login).Holds()
	logIn(t, sshd.Login, "agent = false").CannotTell("login refused")
	logIn(t, sshd.Login, checktest.Setting("private_key", sshd.Key.PEM)).CannotTell("login refused")
}

func TestWhatABlockInherits(t *testing.T) {
	t.Parallel()
	bastion := lab.NewMachine(t)
	account := lab.NewAccount(t, lab.AccountOptions{Password: "correct horse"})
	front, back := bastion.StartSSHD("PasswordAuthentication yes"), bastion.NewMachine().StartSSHD("PasswordAuthentication yes")
	front.Authorize(back.Key.Public)
	provider := func(lines ...string) *checktest.Provider {
		return checktest.NewProvider(t, fmt.Sprintf("bastion { host = %q }\nssh {\nuser = %q\n%s\n%s\n}", front.Host, account.Name,
			checktest.AnyHostKey, strings.Join(lines, "\n")))
	}
	command := fmt.Sprintf("command = \"true\"\nhost = %q\n", back.Host)
	key := checktest.Setting("private_key", back.Key.PEM)

	provider(key).Once(t, "command", command+"ssh { user = null }").Holds()
	provider(key, "port = 2222").Once(t, "command", command).CannotTell("ssh: connection refused")
	provider(key, "port = 2222").Once(t, "command", command+"ssh { port = 22 }").Holds()
	provider(`password = "correct horse"`).Once(t, "command", command).CannotTell("bastion " + front.Host + ": there is no key or password")
	provider(key).Once(t, "command", command+`ssh { password = "wrong" }`).CannotTell("ssh: login refused", "with the password")
	provider(key).Once(t, "command", command+`ssh { user = "missing" }`).CannotTell(`ssh: login refused for user "missing"`)
	provider(key).Once(t, "command", command+"direct = true").CannotTell("with no bastion", "no route to host")
}

func TestThreeHops(t *testing.T) {
	t.Parallel()
	first := lab.NewMachine(t)
	second := first.NewMachine()
	third := second.NewMachine()
	last := third.NewMachine()
	hops := []*lab.SSHServer{first.StartSSHD(), second.StartDropbear(), third.StartSSHD(), last.StartSSHD()}
	hops[0].Host, hops[3].Host = first.IP6.String(), last.IP6.String()
	hops[2].User = lab.NewAccount(t, lab.AccountOptions{Shell: "nologin"}).Name
	p := checktest.NewProvider(t, hops[0].BastionBlock()+"\n"+hops[1].BastionBlock()+"\n"+hops[2].BastionBlock())
	config := checktest.OnHost(hops[3].Login) + fmt.Sprintf("command = \"echo $SSH_CONNECTION\"\nstdout { contains = [%q] }", last.IP6.String()+" 22")
	p.Once(t, "command", config).Holds()

	hops[2].Stop()
	p.Run(t, "command", config+"\nmax_attempts = 2").CannotTell(
		fmt.Sprintf("through bastions %s, then %s, then %s", first.IP6, second.IP, third.IP), fmt.Sprintf("bastion %s: connection refused", third.IP))
}

func TestProxies(t *testing.T) {
	t.Parallel()
	gateway := lab.NewMachine(t)
	sshd := gateway.NewMachine().StartSSHD()
	gateway.Start("Accepting connections", "tinyproxy", "-d", "-c", checktest.Saved(t, "Port 3128\nBasicAuth me proxy-password\n"))
	gateway.Start("", "microsocks", "-p", "1080", "-u", "me", "-P", "proxy-password")
	gateway.WaitForPort(1080)
	via := func(line string) checktest.Outcome {
		t.Helper()
		return checktest.NewProvider(t, sshd.SSHBlock(line)).Once(t, "command", fmt.Sprintf("command = \"true\"\nhost = %q", sshd.Host))
	}
	for scheme, address := range map[string]string{"http": gateway.HostPort(3128), "SOCKS5": gateway.HostPort(1080)} {
		via(checktest.Setting("proxy_url", scheme+"://me:proxy-password@"+address)).Holds()
		via(checktest.Setting("proxy_url", scheme+"://me:wrong-password@"+address)).CannotTell("through proxy " + address).Withholds("wrong-password")
		via(checktest.Setting("proxy_url", scheme+"://"+gateway.HostPort(1))).CannotTell("through proxy", "connection refused")
	}

	jump := gateway.StartSSHD()
	witness := filepath.Join(t.TempDir(), "tokens")
	via(checktest.Setting("proxy_command", fmt.Sprintf("echo %%r %%h %%p >%s; ssh -F %s -W %%h:%%p %s",
		witness, lab.SSHConfig(t, jump.Login), jump.Host))).Holds()
	if got, want := checktest.ContentOf(t, witness), fmt.Sprintln(sshd.User, sshd.Host, 22); got != want {
		t.Errorf("want %q, got %q", want, got)
	}
	via(`proxy_command = "echo TargetNotConnected >&2; exit 1"`).CannotTell("proxy_command gave no SSH greeting", "TargetNotConnected")
}

func TestMissingProxyProgramIsNotWaitedFor(t *testing.T) {
	t.Parallel()
	config := "host = \"127.0.0.1\"\ncommand = \"true\"\nmax_attempts = 2\nssh {\npassword = \"unused\"\nknown_hosts_file = \"none\"\n"
	for command, attempts := range map[string]int{"no-such-program %h": 1, "exit 1": 2} {
		outcome := checktest.Run(t, "command", config+checktest.Setting("proxy_command", command)+"\n}").CannotTell("gave no SSH greeting")
		if got := outcome.Hosts[0].Attempts; got != attempts {
			t.Errorf("%s: %d attempts, want %d", command, got, attempts)
		}
	}
}
