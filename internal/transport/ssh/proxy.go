package ssh

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/local"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/shell"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// plainWord means the same to a shell inside quotes of any kind and outside.
var plainWord = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_.@+:-]*$`)

// ExpandProxyCommand fills in %h, %p, %r and %%. Errors continue the argument's name.
func ExpandProxyCommand(hop Hop) (string, error) {
	// The token may stand inside the user's own quotes, so no quoting would be
	// safe. A host is always plain; a user who is not is refused.
	if strings.Contains(strings.ReplaceAll(hop.ProxyCommand, "%%", ""), "%r") && !plainWord.MatchString(hop.User) {
		return "", errors.New("uses %r, but the user's name has characters that a shell would interpret")
	}
	tokens := strings.NewReplacer("%%", "%", "%h", hop.Address.Host, "%p", strconv.Itoa(hop.Address.Port), "%r", hop.User)
	return tokens.Replace(hop.ProxyCommand), nil
}

// proxyProcess is a connection carried by a proxy command's input and output.
type proxyProcess struct {
	net.Conn
	child  *local.Process
	stop   func()
	stderr shell.Capture
	heard  chan struct{} // Closed once stderr is complete.
}

func startProxyCommand(hop Hop) (net.Conn, error) {
	commandLine, err := ExpandProxyCommand(hop)
	if err != nil {
		return nil, verdict.GiveUp("proxy_command "+err.Error(), "")
	}
	child, err := local.StartProcess(commandLine)
	if err != nil {
		return nil, fmt.Errorf("proxy_command: %w", err)
	}
	p := &proxyProcess{
		Conn: transport.WithDeadlines(child.Stdout, child.Stdin), child: child,
		stderr: shell.Capture{Limit: 16 << 10}, heard: make(chan struct{}),
	}
	p.stop = sync.OnceFunc(func() {
		_ = p.Conn.Close()
		child.Stop(p.heard)
	})
	go func() {
		_, _ = io.Copy(&p.stderr, child.Stderr)
		close(p.heard)
	}()
	return p, nil
}

func (p *proxyProcess) Close() error {
	p.stop()
	return nil
}

// failure explains a proxy command that gave no SSH greeting.
func (p *proxyProcess) failure() error {
	p.stop()
	<-p.heard
	reason := "proxy_command gave no SSH greeting"
	if said := strings.TrimSpace(p.stderr.Text()); said != "" {
		reason += "; it said " + verdict.Quote(said)
	}
	if p.child.LackedProgram() {
		return verdict.GiveUp(reason, "Install the program on the machine that runs Terraform, or give its whole path.")
	}
	advice := verdict.Advise(reason, "Try the command by hand, as ssh's ProxyCommand. It runs on the machine that runs Terraform.")
	advice.RetryAfter = time.Second // It is often a call to a cloud's API.
	return advice
}

func dialProxy(ctx context.Context, proxyURL string, to transport.Address) (net.Conn, error) {
	through, err := transport.ParseProxyURL(proxyURL)
	if err != nil {
		return nil, verdict.GiveUp("proxy_url "+err.Error(), "")
	}
	conn, err := transport.DialThrough(ctx, through, to)
	if err != nil {
		if ctx.Err() != nil {
			err = transport.ErrNoAnswer
		}
		return nil, &verdict.Advice{Err: fmt.Errorf("through proxy %s: %w", through.Host, transport.Plain(ctx, err))}
	}
	return conn, nil
}
