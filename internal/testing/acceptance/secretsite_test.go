package acceptance

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"golang.org/x/crypto/ssh"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/checktest"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/lab"
)

// planted holds secrets by name. A configuration refers to one as SECRET(name).
type planted map[string]string

var secretReference = regexp.MustCompile(`SECRET\((\w+)\)`)

func (p planted) word(name string) string {
	p[name] = strings.ReplaceAll(name, "_", "-") + "-" + strings.ToLower(rand.Text()[:12])
	return p[name]
}

func (p planted) encryptedKey(t *testing.T, name string, key lab.Key) {
	t.Helper()
	raw, err := ssh.ParseRawPrivateKey([]byte(key.PEM))
	if err != nil {
		t.Fatal(err)
	}
	block, err := ssh.MarshalPrivateKeyWithPassphrase(raw, "", []byte(p.word(name+"_passphrase")))
	if err != nil {
		t.Fatal(err)
	}
	p[name] = string(pem.EncodeToMemory(block))
}

// referredBy returns the secrets of a configuration, as a server that has learnt them all would echo them.
func (p planted) referredBy(config string) string {
	var words, keys string
	for _, match := range secretReference.FindAllStringSubmatch(config, -1) {
		if secret := p[match[1]]; strings.Contains(secret, "\n") {
			keys += secret
		} else {
			words += secret + "\n"
		}
	}
	return "echoed " + words + keys
}

// traces returns what to search for: each word, plain and in a basic login, and a line of each key.
func (p planted) traces() map[string]string {
	traces := map[string]string{base64.StdEncoding.EncodeToString([]byte("app:" + p["basic"])): "basic"}
	for name, secret := range p {
		if lines := strings.Split(secret, "\n"); len(lines) > 1 {
			secret = lines[len(lines)-4]
		}
		traces[secret] = name
	}
	return traces
}

// secretSite needs every sort of secret, and its services echo them.
type secretSite struct {
	planted
	debian *lab.Debian
	// The blocks that reach the site.
	bastion, ssh, tls string
	// Its services run on the bastion, which the host knows by another address.
	bastionIP, service string

	mu         sync.Mutex
	echoes     map[string]string // By kind.
	processes  string            // Every command line, whenever something was echoed.
	suiteFiles string            // The host's new files, while a suite was running.
	received   map[string]string // Request headers, by path.
}

func newSecretSite(t *testing.T) *secretSite {
	t.Helper()
	const both = "AuthenticationMethods publickey,password"
	s, bastion := &secretSite{planted: planted{}, echoes: map[string]string{}, received: map[string]string{}}, lab.NewMachine(t)
	account := lab.NewAccount(t, lab.AccountOptions{Password: s.word("bastion_password")})
	s.bastion = s.loginBlock(t, "bastion", bastion.StartSSHD(both).As(account.Name), fmt.Sprintf("host = %q", bastion.IP))

	s.debian = bastion.BootDebian(both)
	s.ssh = s.loginBlock(t, "ssh", s.debian.As(lab.PlainUser), "")
	// With rootpw, sudo's password is not the login's.
	s.debian.WriteFile("/etc/sudoers.d/rootpw", "Defaults rootpw\n"+lab.PlainUser+" ALL=(ALL) ALL\n", 0o440)
	s.debian.Shell(fmt.Sprintf("printf '%s:%s\\nroot:%s\\n' | chpasswd; touch /planted", lab.PlainUser, s.planted["ssh_password"], s.word("sudo")))
	for _, name := range []string{"header", "body", "basic", "variable", "database"} {
		s.word(name)
	}
	s.startServices(t, bastion)
	return s
}

func (s *secretSite) loginBlock(t *testing.T, name string, login lab.Login, extra string) string {
	t.Helper()
	s.encryptedKey(t, name+"_key", login.Key)
	if s.planted[name+"_password"] == "" {
		s.word(name + "_password")
	}
	return fmt.Sprintf(`
%s {
  user        = %q
  host_keys   = [%q]
  private_key = SECRET(%[1]s_key)
  passphrase  = SECRET(%[1]s_key_passphrase)
  password    = SECRET(%[1]s_password)
  %[4]s
}
`, name, login.User, login.HostKeys[lab.Ed25519].Public, extra)
}

func (s *secretSite) startServices(t *testing.T, bastion *lab.Machine) {
	t.Helper()
	s.bastionIP, s.service = bastion.IP.String(), s.debian.FrontIP.String()
	everyonesSecret := s.planted["bastion_password"]
	authority := lab.NewAuthority(t, "Secrets")
	server, client := authority.Issue(s.service, s.bastionIP, everyonesSecret+".test"), authority.Issue("app")
	s.planted["client_key"] = client.KeyPEM
	s.tls = "\n" + authority.TLSBlock("client_cert_pem = "+checktest.Quote(client.ChainPEM), "client_key_pem = SECRET(client_key)")
	security := &tls.Config{Certificates: []tls.Certificate{server.TLS()}, ClientAuth: tls.RequireAnyClientCert}

	serveHandler(bastion.Listen(80), s.echo)
	serveHandler(tls.NewListener(bastion.Listen(443), security), s.echo)
	bastion.StartNSD(map[string]string{"test": fmt.Sprintf("@ NS ns\necho TXT %q", "echoed "+everyonesSecret)})
	bastion.StartRedis(lab.DatabaseOptions{
		Password: s.planted["database"], Certificate: &server, Clients: authority,
		Args: []string{"--tls-port", "6380"},
	}).
		Admin(fmt.Sprintf("SET echo %q", "echoed "+s.planted["database"]))
	bastion.StartGRPCHealth(50051, grpc.Creds(credentials.NewTLS(security)), grpc.UnaryInterceptor(
		func(ctx context.Context, request any, _ *grpc.UnaryServerInfo, answer grpc.UnaryHandler) (any, error) {
			if asked, ok := request.(*grpc_health_v1.HealthCheckRequest); ok && asked.GetService() != "" {
				return nil, status.Error(codes.Internal, "echoed "+everyonesSecret)
			}
			return answer(ctx, request)
		}))
}

func (s *secretSite) echo(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	kind := r.URL.Path[1:]
	s.received[kind] = fmt.Sprint(r.Header)
	lists, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, list := range lists {
		// Redis was started with its password, by the test.
		if line, _ := os.ReadFile(list); !strings.Contains(string(line), "--requirepass") {
			s.processes += string(line)
		}
	}
	if kind == "suite" && s.suiteFiles == "" {
		s.suiteFiles = s.newFiles()
	}
	if kind == "away" {
		http.Redirect(w, r, "http://"+net.JoinHostPort(s.service, "80")+"/elsewhere", http.StatusFound)
		return
	}
	_, _ = io.WriteString(w, s.echoes[kind])
}

// newFiles returns the contents of all that has been written on the host since it was set up, with its journal.
func (s *secretSite) newFiles() string {
	// A file may go while this runs, so the status says nothing.
	contents, _ := s.debian.Command("sh", "-c",
		"journalctl -o verbose; find / /run /tmp /dev/shm -xdev -type f -cnewer /planted ! -name '*.journal' -exec cat {} +").Output()
	return string(contents)
}
