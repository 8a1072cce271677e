package ssh_test

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/checktest"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/lab"
)

func fingerprintOf(key lab.Key) string { return ssh.FingerprintSHA256(key.Signer.PublicKey()) }

func TestHostKeyPins(t *testing.T) {
	t.Parallel()
	here := lab.Workstation(t)
	sshd, other := here.StartSSHD(), lab.NewKey(t, lab.Ed25519)
	key := checktest.Setting("private_key", sshd.Key.PEM)
	for _, hostKey := range sshd.HostKeys {
		for _, pin := range []string{
			hostKey.Public, fingerprintOf(hostKey), here.Run("ssh-keygen", "-lf", hostKey.File),
			"host " + hostKey.Public + " comment\r\n",
		} {
			logIn(t, sshd.Login, key, checktest.HostKeys(other.Public, pin)).Holds()
		}
	}
	before := sshd.Logins()
	listed := checktest.Setting("known_hosts_file", checktest.Saved(t, sshd.KnownHosts()))
	for _, pin := range []string{other.Public, fingerprintOf(other), "@cert-authority " + other.Public} {
		o := checktest.Run(t, "command", loginConfig(sshd.Login, key, checktest.HostKeys(pin), checktest.AnyHostKey, listed)).
			CannotTell(fingerprintOf(sshd.HostKeys[lab.Ed25519]), "is not in host_keys")
		if o.Hosts[0].Attempts != 1 {
			t.Errorf("refused after %d attempts", o.Hosts[0].Attempts)
		}
	}
	checktest.Run(t, "command", loginConfig(sshd.Login, key)).CannotTell(
		fingerprintOf(sshd.HostKeys[lab.Ed25519]), "is not known", "host_keys", "known_hosts_file", "trust_on_first_use")
	if sshd.Logins() != before {
		t.Error("logged in to a host that was not trusted")
	}
}

func TestKnownHosts(t *testing.T) {
	t.Parallel()
	machine := lab.NewMachine(t)
	front, back := machine.StartSSHD(), machine.NewMachine()
	sshd, other := back.StartSSHD(), lab.NewKey(t, lab.Ed25519).Public
	machine.AddName("web-1.internal", back.IP)
	sshd.Host = "Web-1.internal"
	right := sshd.HostKeys[lab.RSA].Public
	with := func(content string, lines ...string) checktest.Outcome {
		t.Helper()
		lines = append(lines, checktest.Setting("private_key", sshd.Key.PEM), checktest.Setting("known_hosts_file", checktest.Saved(t, content)))
		return checktest.Once(t, "command", loginConfig(sshd.Login, lines...)+front.BastionBlock())
	}
	hashed := checktest.Saved(t, "web-1.internal "+right+"\n")
	machine.Run("ssh-keygen", "-q", "-H", "-f", hashed)

	for _, content := range append(checktest.AsPeopleSaveIt("web-1.internal "+right+"\nother ssh-unheard-of AAAA\n# comment\n"),
		checktest.ContentOf(t, hashed), "db,WEB-?.* "+right, "web-1.internal "+other+"\nweb-1.internal "+right) {
		with(content).Holds()
	}
	for _, content := range []string{"", "*.internal,!web-1.* " + right, "[web-1.internal]:2222 " + right, "web-10.internal " + right} {
		with(content).CannotTell("is not known")
	}
	with("web-1.internal "+other, checktest.AnyHostKey).CannotTell("differs from the one in", `known_hosts_file = "none"`)
	with("web-1.internal "+other, checktest.HostKeys(right)).Holds()
	with("web-1.internal " + right + "\n@revoked * " + right).CannotTell("@revoked")
	with("@revoked * "+right, checktest.HostKeys(right)).CannotTell("@revoked")
	with("\nweb-1.internal "+right[:40], checktest.AnyHostKey).CannotTell("on line 2")
	logIn(t, front.Login, checktest.AnyHostKey, `known_hosts_file = "/missing"`).CannotTell("known_hosts_file /missing cannot be read")
}

func TestHostCertificates(t *testing.T) {
	t.Parallel()
	authority := lab.NewKey(t, lab.Ed25519)
	for name, c := range map[string]struct{ principal, validity, refusal string }{
		"valid":         {"127.0.0.1", "+1h", ""},
		"another name":  {"other.test", "+1h", "not in the set of valid principals"},
		"past its time": {"127.0.0.1", "-2h:-1h", "expired"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			here, hostKey := lab.Workstation(t), lab.NewKey(t, lab.ECDSA)
			here.Run("ssh-keygen", "-q", "-s", authority.File, "-h", "-I", "test", "-n", c.principal, "-V", c.validity, hostKey.File+".pub")
			sshd := here.StartSSHD("HostKey "+hostKey.File, "HostCertificate "+hostKey.File+"-cert.pub")
			key, listed := checktest.Setting("private_key", sshd.Key.PEM), "@cert-authority * "+authority.Public+"\n"
			for _, trust := range []string{
				checktest.HostKeys("@cert-authority " + authority.Public), checktest.HostKeys(listed),
				checktest.Setting("known_hosts_file", checktest.Saved(t, listed)),
			} {
				if o := logIn(t, sshd.Login, key, trust, checktest.AnyHostKey); c.refusal == "" {
					o.Holds()
				} else {
					o.CannotTell(c.refusal)
				}
			}
			logIn(t, sshd.Login, key, checktest.Setting("known_hosts_file", checktest.Saved(t, listed+"@revoked * "+authority.Public))).
				CannotTell("@revoked")
			logIn(t, sshd.Login, key, checktest.HostKeys(hostKey.Public)).Holds()
		})
	}
}

func TestAHostIsHeldToItsFirstKey(t *testing.T) {
	t.Parallel()
	machine := lab.NewMachine(t)
	original := machine.StartSSHD()
	config := loginConfig(original.Login, checktest.AnyHostKey, checktest.Setting("private_key", original.Key.PEM)) + "max_attempts = 2"
	p := checktest.NewProvider(t, "")
	first := p.Run(t, "command", config).Holds()

	original.Stop()
	impostor := machine.StartSSHD()
	impostor.Authorize(original.Key.Public)
	p.Run(t, "command", config).CannotTell("which was trusted on first use")

	later := checktest.NewProvider(t, "")
	check, _ := later.Read(t, "command", config)
	drift := check.ForDrift().Run(t.Context(), engine.Options{Pool: later.Pool, FirstKeys: first.FirstKeys})
	if !strings.Contains(drift.Message(), "trusted on first use") {
		t.Error(drift.Message())
	}
	if impostor.Logins() > 0 {
		t.Error("logged in to the impostor")
	}
}

func TestConnectionsAreSharedOnlyBetweenEqualLogins(t *testing.T) {
	t.Parallel()
	sshd, other := lab.NewMachine(t).StartSSHD(), lab.NewKey(t, lab.Ed25519)
	key, pin := checktest.Setting("private_key", sshd.Key.PEM), checktest.HostKeys(sshd.HostKeys[lab.Ed25519].Public)
	p := checktest.NewProvider(t, "")
	for range 3 {
		p.Once(t, "command", loginConfig(sshd.Login, key, pin)).Holds()
	}
	p.Once(t, "command", loginConfig(sshd.Login, checktest.Setting("private_key", other.PEM), pin)).CannotTell("login refused")
	p.Once(t, "command", loginConfig(sshd.As("missing"), key, pin)).CannotTell("login refused")
	p.Once(t, "command", loginConfig(sshd.Login, key, checktest.HostKeys(other.Public))).CannotTell("not in host_keys")
	p.Once(t, "command", loginConfig(sshd.Login, key)).CannotTell("is not known")

	// Nor is what stands behind a bastion open to a check that cannot pass the bastion.
	behind := loginConfig(lab.Login{Host: "127.0.0.1", Port: 22, User: sshd.User}, key, pin) + "bastion {\nhost = %q\n%s\n%s\n}"
	p.Once(t, "command", fmt.Sprintf(behind, sshd.Host, key, pin)).Holds()
	p.Once(t, "command", fmt.Sprintf(behind, sshd.Host, checktest.Setting("private_key", other.PEM), pin)).CannotTell("login refused")
	if got := sshd.Logins(); got != 3 {
		t.Errorf("want one login as a host, one as a bastion and one behind it; got %d", got)
	}
}
