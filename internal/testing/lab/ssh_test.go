package lab_test

import (
	"io"
	"os/exec"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"golang.org/x/crypto/ssh"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/lab"
)

// sshCommand runs OpenSSH's client along a route of jump hosts that ends with the target.
func sshCommand(t *testing.T, command string, route ...lab.Login) *exec.Cmd {
	t.Helper()
	args := []string{"-F", lab.SSHConfig(t, route...)}
	var hosts []string
	for _, login := range route {
		hosts = append(hosts, login.Host)
	}
	last := len(hosts) - 1
	if last > 0 {
		args = append(args, "-J", strings.Join(hosts[:last], ","))
	}
	return lab.Workstation(t).Command("ssh", append(args, hosts[last], command)...)
}

func overSSH(t *testing.T, command string, route ...lab.Login) string {
	t.Helper()
	out, _ := sshCommand(t, command, route...).CombinedOutput()
	return string(out)
}

func TestThreeHops(t *testing.T) {
	t.Parallel()
	first := lab.NewMachine(t)
	second := first.NewMachine()
	third := second.NewMachine()
	a, b, c := first.StartSSHD(), second.StartDropbear(), third.StartSSHD("Match User nobody", "PermitTTY no")
	wantText(t, overSSH(t, "echo $SSH_CONNECTION", a.Login, b.Login, c.Login), third.IP.String()+" 22")
	wantText(t, overSSH(t, "true", c.Login), "Network is unreachable")
	for _, server := range []*lab.SSHServer{a, b, c} {
		if got := server.Logins(); got != 1 {
			t.Errorf("%s counted %d logins, want 1", server.Host, got)
		}
	}
}

func TestAuthorizeAndRestart(t *testing.T) {
	t.Parallel()
	sshd := lab.Workstation(t).StartSSHD()
	sshd.Authorize()
	wantText(t, overSSH(t, "true", sshd.Login), "Permission denied")
	sshd.Authorize(sshd.Key.Public)

	session := sshCommand(t, "echo; exec sleep 600", sshd.Login)
	stdout, _ := session.StdoutPipe()
	if err := session.Start(); err != nil {
		t.Fatal(err)
	}
	if _, err := io.ReadFull(stdout, make([]byte, 1)); err != nil {
		t.Fatal(err)
	}
	sshd.Restart()
	if err := session.Wait(); err == nil {
		t.Error("the session ended well")
	}
	wantText(t, overSSH(t, "echo $((6*7))", sshd.Login), "42")
}

func TestShellsPasswordsAndSudo(t *testing.T) {
	t.Parallel()
	sshd := lab.NewMachine(t).StartSSHD()
	for want, options := range map[string]lab.AccountOptions{
		"uid=0(root)":            {Sudo: lab.SudoWithoutPassword},
		"a password is required": {Sudo: lab.SudoWithPassword, Password: "secret"},
		"must have a tty":        {Sudo: lab.SudoOnlyOnTerminal},
		"welcome to tcsh":        {Shell: "tcsh", Files: map[string]string{".cshrc": "echo welcome to $shell:t\n"}},
	} {
		account := lab.NewAccount(t, options)
		wantText(t, overSSH(t, "sudo -n id", sshd.As(account.Name)), want)
	}

	client, err := ssh.Dial("tcp", sshd.Address(), &ssh.ClientConfig{
		User:              lab.NewAccount(t, lab.AccountOptions{Password: "secret"}).Name,
		Auth:              []ssh.AuthMethod{ssh.Password("secret")},
		HostKeyAlgorithms: []string{ssh.KeyAlgoRSASHA256},
		HostKeyCallback:   ssh.FixedHostKey(sshd.HostKeys[lab.RSA].Signer.PublicKey()),
	})
	if err != nil {
		t.Fatal(err)
	}
	_ = client.Close()
}

func TestBlocksAreHCL(t *testing.T) {
	t.Parallel()
	login := lab.Login{Host: "10.0.0.1", Port: 22, User: "deploy"}
	text := login.BastionBlock() + login.SSHBlock(`connect_timeout = "1s"`)
	if _, diagnostics := hclsyntax.ParseConfig([]byte(text), "main.tf", hcl.InitialPos); diagnostics.HasErrors() {
		t.Error(diagnostics)
	}
	wantText(t, text, `host = "10.0.0.1"`)
}

func TestDebian(t *testing.T) {
	t.Parallel()
	bastion := lab.NewMachine(t)
	jump := bastion.StartSSHD().Login
	debian, other := bastion.BootDebian("MaxStartups 1000"), bastion.BootDebian()

	other.Run("systemctl", "stop", "nginx")
	wantText(t, overSSH(t, "systemctl show -P ActiveState nginx", jump, other.Login), "inactive")
	wantText(t, overSSH(t, "systemctl show -P SubState nginx", jump, debian.As(lab.PlainUser)), "running")
	wantDial(t, bastion, debian.IP, nil)
	wantText(t, overSSH(t, "sudo -n id", jump, debian.As(lab.PlainUser)), "a password is required")

	debian.WriteFile("/tmp/dir/secret", "only for root", 0o600)
	member := debian.As(lab.SudoUser)
	member.Host = debian.AddIPs(50)[49].String()
	wantText(t, overSSH(t, "sudo -n cat /tmp/dir/secret", jump, member), "only for root")
	wantText(t, debian.Run("sshd", "-T"), "maxstartups 1000")
}
