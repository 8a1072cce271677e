package ssh_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/checktest"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/lab"
)

// serverCase is a configuration of sshd, to which ssh and a check log in from one OpenSSH configuration.
type serverCase struct {
	server string // Lines of sshd_config. Files are in /keys.
	key    string // The user's key, if not ed25519.
	known  string // The host's lines of known_hosts, if not its own keys.
	refuse string // If ssh refuses, what we say.
	legacy bool   // Both succeed once they are told to use old algorithms.
	// lacking is an algorithm that ssh has and our library has not, so that only ssh succeeds.
	lacking bool
	recent  bool // Not every version of ssh succeeds.
}

const (
	hostCertificate = "HostKey /keys/ecdsa\nHostCertificate /keys/"
	byAuthority     = "@cert-authority * $AUTHORITY"
)

var serverCases = map[string]serverCase{
	"default":             {},
	"rsa key":             {key: "rsa"},
	"ecdsa key":           {key: "ecdsa"},
	"user certificate":    {server: "AuthorizedKeysFile none\nTrustedUserCAKeys /keys/authority.pub", key: "signed"},
	"group exchange":      {server: "KexAlgorithms diffie-hellman-group-exchange-sha256"},
	"group 14":            {server: "KexAlgorithms diffie-hellman-group14-sha256"},
	"group 16":            {server: "KexAlgorithms diffie-hellman-group16-sha512"},
	"libssh's curve":      {server: "KexAlgorithms curve25519-sha256@libssh.org"},
	"FIPS":                {server: "KexAlgorithms ecdh-sha2-nistp384\nCiphers aes256-ctr\nMACs hmac-sha2-512\nHostKeyAlgorithms ecdsa-sha2-nistp256"},
	"chacha":              {server: "Ciphers chacha20-poly1305@openssh.com"},
	"gcm with odd MACs":   {server: "Ciphers aes256-gcm@openssh.com\nMACs umac-128-etm@openssh.com"},
	"encrypt then MAC":    {server: "Ciphers aes128-ctr\nMACs hmac-sha2-256-etm@openssh.com"},
	"rsa-sha2-256 only":   {server: "HostKeyAlgorithms rsa-sha2-256", key: "rsa"},
	"rsa-sha2-512 only":   {server: "HostKeyAlgorithms rsa-sha2-512\nPubkeyAcceptedAlgorithms rsa-sha2-512", key: "rsa"},
	"hardened":            {server: "MaxAuthTries 1\nMaxSessions 1\nDisableForwarding yes\nPermitTTY no\nCompression no\nBanner /etc/issue.net"},
	"frequent rekeying":   {server: "RekeyLimit 1K"},
	"ssh-rsa only":        {server: "HostKeyAlgorithms ssh-rsa", key: "rsa", legacy: true},
	"SHA-1 exchange":      {server: "KexAlgorithms diffie-hellman-group14-sha1", legacy: true},
	"group 1":             {server: "KexAlgorithms diffie-hellman-group1-sha1", legacy: true},
	"CBC":                 {server: "Ciphers aes128-cbc", legacy: true},
	"sntrup only":         {server: "KexAlgorithms sntrup761x25519-sha512@openssh.com", lacking: true},
	"group 18 only":       {server: "KexAlgorithms diffie-hellman-group18-sha512", lacking: true},
	"no root":             {server: "PermitRootLogin no", refuse: "login refused"},
	"second factor":       {server: "AuthenticationMethods publickey,password", refuse: "login refused"},
	"no sessions":         {server: "MaxSessions 0", refuse: "allows no session"},
	"entry with no port":  {known: "$HOST $ED25519"},
	"other key, no port":  {known: "$HOST $AUTHORITY", refuse: "is not known"},
	"port beats no port":  {known: "$HOST $ED25519\n[$HOST]:* $AUTHORITY", refuse: "differs from the one in"},
	"revoked":             {known: "[$HOST]:* $ED25519\n@revoked * $ED25519", refuse: "@revoked"},
	"host certificate":    {server: hostCertificate + "named-cert.pub", known: byAuthority},
	"wildcard principal":  {server: hostCertificate + "wildcard-cert.pub", known: byAuthority, recent: true},
	"authority, no port":  {server: hostCertificate + "named-cert.pub", known: "@cert-authority $HOST $AUTHORITY"},
	"another's principal": {server: hostCertificate + "other-cert.pub", known: byAuthority, refuse: "valid principals"},
	"unsigned":            {known: byAuthority, refuse: "is not signed"},
}

const legacyOptions = "HostKeyAlgorithms +ssh-rsa\nPubkeyAcceptedAlgorithms +ssh-rsa\nCiphers +aes128-cbc\n" +
	"KexAlgorithms +diffie-hellman-group14-sha1,diffie-hellman-group1-sha1\n"

func TestALoginEndsAsThatOfSSH(t *testing.T) {
	t.Parallel()
	for _, image := range []lab.Image{lab.Debian12, lab.Debian13} {
		t.Run(image.Release, func(t *testing.T) {
			t.Parallel()
			debian := lab.Workstation(t).Boot(image)
			debian.Shell(`mkdir /keys; cd /keys
				for key in ed25519 ecdsa rsa; do ssh-keygen -qN '' -t $key -f $key; done
				for key in authority signed; do ssh-keygen -qN '' -t ed25519 -f $key; done
				cat ed25519.pub ecdsa.pub rsa.pub >/etc/ssh/authorized_keys
				ssh-keygen -qs authority -I user -n root signed.pub
				cp ecdsa.pub wildcard.pub; ssh-keygen -qs authority -I host -h -n 'other,10.*.?' wildcard.pub
				cp ecdsa.pub other.pub; ssh-keygen -qs authority -I host -h -n '11.*' other.pub
				cp ecdsa.pub named.pub; ssh-keygen -qs authority -I host -h -n ` + debian.Host + ` named.pub`)
			for i, name := range slices.Sorted(maps.Keys(serverCases)) {
				login := debian.Login
				login.Port = 2000 + i
				debian.WriteFile("/keys/config", serverCases[name].server+"\nAuthorizedKeysFile /etc/ssh/authorized_keys\nPidFile none\n", 0o600)
				debian.Shell(fmt.Sprintf(`cp /keys/config /keys/%[1]d
					/usr/sbin/sshd -p %[1]d -f /keys/%[1]d $(printf ' -h %%s' /etc/ssh/ssh_host_*_key) >/dev/null`, login.Port))
				debian.WaitForPort(login.Port)
				t.Run(name, func(t *testing.T) { compareWithSSH(t, serverCases[name], login, debian.Root+"/keys/") })
			}
		})
	}
}

func compareWithSSH(t *testing.T, c serverCase, login lab.Login, keys string) {
	t.Helper()
	known := login.KnownHosts()
	if c.known != "" {
		authority := checktest.ContentOf(t, keys+"authority.pub")
		known = strings.NewReplacer("$HOST", login.Host, "$ED25519", login.HostKeys[lab.Ed25519].Public, "$AUTHORITY", authority).Replace(c.known)
	}
	if c.key == "" {
		c.key = "ed25519"
	}
	config := fmt.Sprintf("HostName %s\nPort %d\nUser root\nIdentityFile %s\nUserKnownHostsFile %s\nBatchMode yes\nUpdateHostKeys no\n",
		login.Host, login.Port, keys+c.key, checktest.Saved(t, known+"\n"))
	theirs := func(want bool, options string) {
		t.Helper()
		out, err := lab.Workstation(t).Command("ssh", "-F", checktest.Saved(t, config+options), "server", "true").CombinedOutput()
		if (err == nil) != want {
			t.Errorf("ssh gave %v: %s", err, out)
		}
	}
	ours := func(lines ...string) checktest.Outcome {
		t.Helper()
		lines = append(lines, checktest.Setting("config_file", checktest.Saved(t, config)))
		return checktest.Once(t, "command", "host = \"server\"\ncommand = \"seq 5000\"\nssh {\n"+strings.Join(lines, "\n")+"\n}")
	}
	if !c.recent {
		theirs(c.refuse == "" && !c.legacy, "")
	}
	switch {
	case c.legacy:
		ours().CannotTell("algorithm in common", "legacy_algorithms = true")
		theirs(true, legacyOptions)
		ours("legacy_algorithms = true").Holds()
	case c.lacking:
		ours().CannotTell("no key exchange algorithm in common", "curve25519-sha256").Withholds("legacy_algorithms")
	case c.refuse != "":
		ours().CannotTell(c.refuse)
	default:
		ours().Holds()
	}
}

func TestAUserWhoJoinsAGroupIsSeenInIt(t *testing.T) {
	t.Parallel()
	account, signs := lab.NewAccount(t, lab.AccountOptions{}), lab.Dir(t)
	here := lab.Workstation(t)
	here.Run("chmod", "777", signs)
	wait := checktest.NewProvider(t, "").Start(t.Context(), t, "command", checktest.OnHost(here.StartSSHD().As(account.Name))+
		checktest.Setting("command", `groups=$(id -Gn); touch `+signs+`/tried; echo "$groups" | grep -w staff`)+"\ntimeout = \"1m\"")
	lab.Eventually(t, "an attempt", func() bool { return here.Command("test", "-e", signs+"/tried").Run() == nil })
	lab.Eventually(t, "usermod", func() bool { return here.Command("usermod", "-aG", "staff", account.Name).Run() == nil })
	if o := wait().Holds(); o.Hosts[0].Attempts < 2 {
		t.Error("the first attempt passed")
	}
}

// The rule is the one with which firewalld ends its chains.
func TestAFirewallsRejectionProvesAPortClosed(t *testing.T) {
	t.Parallel()
	bastion := lab.NewMachine(t)
	private, sshd := bastion.NewMachine(), bastion.StartSSHD()
	for machine, route := range map[*lab.Machine]string{bastion: "direct = true", private: sshd.BastionBlock()} {
		machine.Run("nft", "table inet f { chain input { type filter hook input priority 0; tcp dport 80 reject with icmpx admin-prohibited; }; }")
		machine.Listen(80)
		for _, ip := range []fmt.Stringer{machine.IP, machine.IP6} {
			port := fmt.Sprintf("host = %q\nport = 80\n%s\n", ip, route)
			checktest.Once(t, "port", port+"reachable = false").Holds()
			checktest.Once(t, "port", port).Fails("no route to host")
		}
	}

	// The same error from the dialling machine's own policy says nothing of the port.
	for machine, route := range map[*lab.Machine]string{lab.Workstation(t): "direct = true", bastion: sshd.BastionBlock()} {
		machine.Run("ip", "route", "add", "prohibit", "fd99::1")
		checktest.Once(t, "port", "host = \"[fd99::1]:80\"\nreachable = false\n"+route).CannotTell()
	}
}
