package ssh

import (
	"cmp"
	"context"
	"crypto/sha1"
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args/usertext"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/ssh/sshauth"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// maxJumps ends a ProxyJump that leads back to itself.
const maxJumps = 16

// Resolve returns a route with what its hops leave unset taken from their OpenSSH configurations. A configuration's
// jump hosts or proxy count only for the first hop, and only if that has no proxy of its own.
func (r *Resolver) Resolve(ctx context.Context, route Route) (Route, error) {
	var resolved Route
	for i, hop := range route {
		hops, err := r.resolveHop(ctx, hop, i == 0 && hop.ProxyCommand+hop.ProxyURL == "", 0)
		if err != nil {
			return nil, hop.blame(err)
		}
		resolved = append(resolved, hops...)
	}
	return resolved, nil
}

// resolveHop returns the hop, after its jump hosts if it is first.
func (r *Resolver) resolveHop(ctx context.Context, given Hop, first bool, depth int) (Route, error) {
	if given.Config.File == "" {
		return Route{given}, nil
	}
	s, err := r.ask(ctx, query{given.Config.File, given.Config.Alias, given.User, given.Address.Port})
	if err != nil {
		return nil, err
	}
	hop, err := given.with(s)
	switch {
	case err != nil:
		return nil, err
	case !first:
	case s.get("proxyjump") != "":
		jumps, err := r.resolveJumps(ctx, given, hop.expandTokens(s.get("proxyjump"), s), depth)
		return append(jumps, hop), err
	case s.get("proxycommand") != "" && s.get("proxyusefdpass") == "yes":
		return nil, verdict.GiveUp("config_file sets ProxyUseFdpass, which the provider cannot use", "Set proxy_command in the ssh or bastion block.")
	default:
		// The other tokens are left to ExpandProxyCommand, which keeps them from being run.
		alias := cmp.Or(strings.ReplaceAll(hop.Trust.Alias, "%", "%%"), hop.Config.Alias)
		hop.ProxyCommand = strings.NewReplacer("%%", "%%", "%n", hop.Config.Alias, "%k", alias).Replace(s.get("proxycommand"))
	}
	return Route{hop}, nil
}

// resolveJumps follows ssh, for which only the first of a list can have jump hosts of its own.
func (r *Resolver) resolveJumps(ctx context.Context, to Hop, list string, depth int) (route Route, err error) {
	if depth == maxJumps {
		return nil, verdict.GiveUp("the ProxyJump lines of config_file lead in a circle", "Give the jump host itself ProxyJump none.")
	}
	for i, text := range strings.Split(list, ",") {
		jump, err := to.jumpHost(text)
		if err != nil {
			return nil, verdict.GiveUp(fmt.Sprintf("config_file has the ProxyJump %q, which %v", text, err), "")
		}
		hops, err := r.resolveHop(ctx, jump, i == 0, depth+1)
		if err != nil {
			return nil, err
		}
		route = append(route, hops...)
	}
	return route, nil
}

// jumpHost reads [user@]host[:port]. As with ssh's own options, the destination's user, port and password do not
// apply to it. Its keys and host keys do, in addition to the configuration's.
func (h Hop) jumpHost(text string) (Hop, error) {
	text = strings.TrimPrefix(strings.TrimSpace(text), "ssh://")
	at := strings.LastIndexByte(text, '@')
	address, err := transport.ParseAddress(text[at+1:])
	jump := h.At(address, text[at+1:])
	jump.User, jump.Bastion, jump.isJump = text[:max(0, at)], true, true
	jump.Credentials.Password, jump.Credentials.Agent = "", !h.Config.NoAgent
	if !h.Credentials.NamesKey() {
		jump.Credentials.Certificate = ""
	}
	jump.Trust.HostKeys, jump.Trust.OtherKeys = "", cmp.Or(h.Trust.HostKeys, h.Trust.OtherKeys)
	return jump, err
}

// with fills what the hop leaves unset, apart from its proxy.
func (h Hop) with(s settings) (Hop, error) {
	address, err := transport.ParseAddress(s.get("hostname"))
	if err != nil {
		return h, verdict.GiveUp(fmt.Sprintf("config_file gives the HostName %q, which %v", s.get("hostname"), err), "")
	}
	address.Port, _ = strconv.Atoi(s.get("port"))
	seconds, _ := strconv.Atoi(s.get("connecttimeout"))
	h.written, h.Address, h.Config.File = h.Address, address, ""
	h.User = cmp.Or(h.User, s.get("user"))
	h.ConnectTimeout = cmp.Or(h.ConnectTimeout, time.Duration(seconds)*time.Second, DefaultConnectTimeout)

	h.Trust.Alias = strings.ToLower(s.get("hostkeyalias"))
	if h.Trust.KnownHostsFile == "" {
		files := slices.Concat(splitPaths(s.get("userknownhostsfile")), splitPaths(s.get("globalknownhostsfile")))
		h.Trust.KnownHostsFile, h.Trust.ConfigFiles = sshauth.NoKnownHosts, strings.Join(files, "\n")
	}

	h.Credentials.UsualFiles, h.Credentials.CertificateFiles = false, h.expandPaths(s["certificatefile"], s)
	if h.isJump || !h.Credentials.NamesKey() && h.Credentials.Password == "" {
		h.Credentials.IdentityFiles, h.Credentials.IdentitiesOnly = h.expandPaths(s["identityfile"], s), s.get("identitiesonly") == "yes"
	}
	switch socket := s.get("identityagent"); {
	case socket == "" && len(s["identityagent"]) > 0:
		h.Credentials.Agent = h.Config.UseAgent
	case strings.HasPrefix(socket, "$") && !strings.HasPrefix(socket, "${"):
		h.Credentials.AgentSocket = os.Getenv(socket[1:])
		h.Credentials.Agent = h.Credentials.Agent && h.Credentials.AgentSocket != ""
	case socket != "" && socket != "SSH_AUTH_SOCK":
		h.Credentials.AgentSocket, _ = usertext.ExpandHome(socket) // ssh has expanded its tokens.
	}
	return h, nil
}

// splitPaths splits a list that ssh prints with spaces between its paths, and no quotes around those within them.
func splitPaths(list string) (paths []string) {
	for word := range strings.FieldsSeq(list) {
		if len(paths) == 0 || filepath.IsAbs(word) || word[0] == '~' || word[0] == '/' {
			paths = append(paths, word)
		} else {
			paths[len(paths)-1] += " " + word
		}
	}
	return paths
}

func (h Hop) expandPaths(paths []string, s settings) string {
	var expanded []string
	for _, path := range paths {
		if !strings.EqualFold(path, "none") {
			expanded = append(expanded, h.expandTokens(path, s))
		}
	}
	return strings.Join(expanded, "\n")
}

var token = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`%.|\$\{\w+\}`) })

// expandTokens fills in the tokens and variables of ssh_config, which "ssh -G" leaves in some options.
func (h Hop) expandTokens(text string, s settings) string {
	if !strings.ContainsAny(text, "%$") {
		return text
	}
	here, _ := os.Hostname()
	home, _ := os.UserHomeDir()
	short, _, _ := strings.Cut(here, ".")
	port := strconv.Itoa(h.Address.Port)
	values := map[string]string{
		"%%": "%", "%d": home, "%h": h.Address.Host, "%i": strconv.Itoa(os.Getuid()), "%j": s.get("proxyjump"),
		"%k": cmp.Or(h.Trust.Alias, h.Config.Alias), "%L": short, "%l": here, "%n": h.Config.Alias, "%p": port, "%r": h.User,
		"%u": LocalUser(), "%C": fmt.Sprintf("%x", sha1.Sum([]byte(here+h.Address.Host+port+h.User))),
	}
	return token().ReplaceAllStringFunc(text, func(found string) string {
		if found[0] == '$' {
			return os.Getenv(found[2 : len(found)-1])
		}
		return cmp.Or(values[found], found)
	})
}

// LocalUser is empty if this process has no name, and the login then says so.
var LocalUser = sync.OnceValue(func() string {
	current, err := user.Current()
	if err != nil {
		return ""
	}
	// Windows puts the domain first.
	return current.Username[strings.LastIndexByte(current.Username, '\\')+1:]
})
