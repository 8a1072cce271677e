package inventory

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"al.essio.dev/pkg/shellescape"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/ssh"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/ssh/sshauth"
)

// option is a line of ssh_config, with its value already quoted.
type option struct{ name, value string }

// login is how OpenSSH logs in to one machine.
type login struct {
	ssh.Hop
	options []option // All but the address and the user.
}

// CheckUser refuses a name that versions of OpenSSH would read differently, and
// that Ansible would pass on as it is. The error continues the argument's name.
func CheckUser(name string) error {
	if name == "" || name[0] == '-' || strings.ContainsAny(name, `%"`) || strings.Contains(name, `\\`) ||
		strings.HasSuffix(name, `\`) || !expressible(name) {
		return errors.New(`cannot be given to ssh: it is empty, starts with -, ends with \, or holds %, ", \\, ${ or a control character`)
	}
	return nil
}

func (w *writer) login(route ssh.Route) (login, error) {
	l := login{Hop: route[len(route)-1]}
	if err := CheckUser(l.User); err != nil {
		return l, fmt.Errorf("user %w", err)
	}
	proxy, err := w.proxy(route)
	if err != nil {
		return l, err
	}
	if proxy != "" {
		l.add("ProxyCommand", noTokens(proxy))
	}
	trust, err := w.Trust(route)
	if err != nil {
		return l, err
	}
	for _, line := range trust.Lines {
		if !w.listed[line] {
			w.listed[line] = true
			w.knownHosts.WriteString(line + "\n")
		}
	}
	if err := l.addTrust(trust); err != nil {
		return l, err
	}
	if err := l.addKeys(w.KeyFile); err != nil {
		return l, err
	}
	if l.Legacy {
		l.add("KexAlgorithms", "+"+strings.Join(ssh.Legacy.KeyExchanges, ","))
		l.add("Ciphers", "+"+strings.Join(ssh.Legacy.Ciphers, ","))
		l.add("MACs", "+"+strings.Join(ssh.Legacy.MACs, ","))
		l.add("HostKeyAlgorithms", "+"+strings.Join(ssh.Legacy.HostKeys, ","))
		l.add("PubkeyAcceptedKeyTypes", "+"+strings.Join(ssh.Legacy.HostKeys, ","))
	}
	l.add("ConnectTimeout", strconv.Itoa(int(math.Ceil(l.ConnectTimeout.Seconds()))))
	if w.Unattended {
		l.add("BatchMode", "yes")
	}
	return l, nil
}

func (l *login) add(name, value string) { l.options = append(l.options, option{name, value}) }

func (l *login) addPaths(name string, paths ...string) error {
	words := make([]string, len(paths))
	for i, path := range paths {
		if !expressible(path) {
			return fmt.Errorf("the path for %s cannot be given to ssh: it holds ${ or a control character", name)
		}
		words[i] = quote(noTokens(filepath.ToSlash(path)))
	}
	l.add(name, strings.Join(words, " "))
	return nil
}

// addKeys names the files that hold the keys, unless locate is nil.
func (l *login) addKeys(locate func(string) (string, error)) error {
	if locate == nil {
		return nil
	}
	credentials := l.Credentials
	for _, files := range []option{
		{"IdentityFile", credentials.PrivateKeyFile},
		{"IdentityFile", credentials.IdentityFiles},
		{"CertificateFile", credentials.CertificateFiles},
		{"IdentityAgent", credentials.AgentSocket},
	} {
		for _, file := range sshauth.Paths(files.value) {
			file, err := locate(file)
			if err != nil {
				return fmt.Errorf("the path for %s cannot be found: %w", files.name, err)
			}
			if err := l.addPaths(files.name, file); err != nil {
				return err
			}
		}
	}
	if credentials.IdentitiesOnly || !credentials.Agent && credentials.PrivateKeyFile+credentials.IdentityFiles != "" {
		l.add("IdentitiesOnly", "yes")
	}
	return nil
}

func (l *login) addTrust(trust Trust) error {
	strict := "yes"
	if trust.AcceptNew {
		strict = "accept-new"
	}
	l.add("StrictHostKeyChecking", strict)
	l.add("GlobalKnownHostsFile", "/dev/null")
	l.add("CheckHostIP", "no")
	l.add("UpdateHostKeys", "no")
	if err := l.addPaths("UserKnownHostsFile", append([]string{cmp.Or(trust.File, "/dev/null")}, trust.MoreFiles...)...); err != nil {
		return err
	}
	if l.Trust.Alias != "" {
		l.add("HostKeyAlias", quote(l.Trust.Alias))
	}

	var script []string
	if trust.File == "" {
		for _, line := range trust.Lines {
			script = append(script, "echo "+shellescape.Quote(line))
		}
	}
	if len(trust.Fingerprints) > 0 {
		pins := strings.Join(trust.Fingerprints, "|")
		script = append(script, fmt.Sprintf("case $1 in %s) echo %s $2 $3;; esac", pins, shellescape.Quote(trust.Name)))
	}
	if len(script) > 0 {
		// A client that ignores this knows no key, and so refuses the host.
		l.add("IgnoreUnknown", "KnownHostsCommand")
		l.add("KnownHostsCommand", "/bin/sh -c "+quote(noTokens(strings.Join(script, "; ")))+" sh %f %t %K")
	}
	return nil
}

// proxy returns the command that carries a route's last hop, or "". It is a
// whole ssh command and not a ProxyJump, whose name Ansible, Net::SSH and
// Paramiko would look up in some other file.
func (w *writer) proxy(route ssh.Route) (string, error) {
	hop, before := route[len(route)-1], route[:len(route)-1]
	if len(before) == 0 {
		return firstHopProxy(hop)
	}
	jump := before[len(before)-1]
	parts := []string{before.Place()}
	for _, hop := range before {
		parts = append(parts, hop.User)
	}
	key := strings.Join(parts, "\n")
	if w.jumps[key] == "" {
		l, err := w.login(before)
		if err != nil {
			return "", fmt.Errorf("bastion %s: %w", jump.Name(), err)
		}
		w.jumps[key] = fmt.Sprintf("ssh %s -l %s -p %d", l.arguments(), shellescape.Quote(l.User), l.Address.Port)
	}
	return w.jumps[key] + " " + shellescape.QuoteCommand([]string{"-W", hop.Address.String(), jump.Address.Host}), nil
}

func firstHopProxy(hop ssh.Hop) (string, error) {
	if hop.ProxyCommand != "" {
		command, err := ssh.ExpandProxyCommand(hop)
		if err != nil {
			return "", fmt.Errorf("proxy_command %w", err)
		}
		if command = strings.NewReplacer("\\\r\n", "", "\\\n", "").Replace(command); strings.ContainsAny(command, "\r\n\x00") {
			return "", errors.New("proxy_command must be one line to be given to ssh")
		}
		return "/bin/sh -c " + shellescape.Quote(command), nil // ssh would put "exec" before it.
	}
	if hop.ProxyURL == "" {
		return "", nil
	}
	through, err := transport.ParseProxyURL(hop.ProxyURL)
	if err != nil {
		return "", fmt.Errorf("proxy_url %w", err)
	}
	if through.User != nil || through.Scheme == "https" {
		return "", errors.New("a proxy_url with a user or with https cannot be given to ssh. Use proxy_command")
	}
	protocol := "5"
	if through.Scheme == "http" {
		protocol = "connect"
	}
	return shellescape.QuoteCommand([]string{"nc", "-X", protocol, "-x", through.Host, hop.Address.Host, strconv.Itoa(hop.Address.Port)}), nil
}

func (l login) hostBlock(name string) string {
	var block strings.Builder
	fmt.Fprintf(&block, "Host %s\n  HostName %s\n  Port %d\n  User %s\n", name, noTokens(l.Address.Host), l.Address.Port, quoteUser(l.User))
	for _, o := range l.options {
		fmt.Fprintf(&block, "  %s %s\n", o.name, o.value)
	}
	return block.String()
}

// arguments gives the options as shell words, and keeps out those of ~/.ssh/config.
func (l login) arguments() string {
	words := []string{"-F", "/dev/null"}
	for _, o := range l.options {
		words = append(words, "-o", o.name+"="+o.value)
	}
	return shellescape.QuoteCommand(words)
}

var plainValue = regexp.MustCompile(`^[A-Za-z0-9_/~][A-Za-z0-9_/~.@%:+-]*$`)

// quote writes a text as one argument of ssh_config.
func quote(text string) string {
	if plainValue.MatchString(text) {
		return text
	}
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(text) + `"`
}

// quoteUser leaves the backslash of DOMAIN\name single, which every client reads alike.
func quoteUser(name string) string { return strings.ReplaceAll(quote(name), `\\`, `\`) }

func noTokens(text string) string { return strings.ReplaceAll(text, "%", "%%") }

// expressible reports whether a text holds nothing for which ssh_config has no escape.
func expressible(text string) bool {
	return !strings.Contains(text, "${") && !strings.ContainsFunc(text, unicode.IsControl)
}
