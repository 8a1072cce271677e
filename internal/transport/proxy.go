package transport

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/net/proxy"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/shell"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

var (
	proxyPorts = map[string]string{"http": "80", "https": "443", "socks5": "1080", "socks5h": "1080"}
	// plainWord means the same to a shell inside quotes of any kind and outside.
	plainWord = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_.@+:-]*$`)
)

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
	child  *process
	stop   func()
	stderr shell.Capture
	heard  chan struct{} // Closed once stderr is complete.
}

func startProxyCommand(hop Hop) (net.Conn, error) {
	commandLine, err := ExpandProxyCommand(hop)
	if err != nil {
		return nil, verdict.GiveUp("proxy_command "+err.Error(), "")
	}
	child, err := startProcess(commandLine)
	if err != nil {
		return nil, fmt.Errorf("proxy_command: %w", err)
	}
	p := &proxyProcess{Conn: withDeadlines(child.stdout, child.stdin), child: child, stderr: shell.Capture{Limit: 16 << 10}, heard: make(chan struct{})}
	p.stop = sync.OnceFunc(func() {
		_ = p.Conn.Close()
		child.stop(p.heard)
	})
	go func() {
		_, _ = io.Copy(&p.stderr, child.stderr)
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
	if p.child.lackedProgram() {
		return verdict.GiveUp(reason, "Install the program on the machine that runs Terraform, or give its whole path.")
	}
	advice := verdict.Advise(reason, "Try the command by hand, as ssh's ProxyCommand. It runs on the machine that runs Terraform.")
	advice.RetryAfter = time.Second // It is often a call to a cloud's API.
	return advice
}

// ParseProxyURL reads a proxy's URL. Errors continue the argument's name.
func ParseProxyURL(text string) (*url.URL, error) {
	parsed, err := url.Parse(text)
	if err != nil || proxyPorts[parsed.Scheme] == "" || parsed.Hostname() == "" {
		return nil, errors.New(`must be a URL such as "socks5://proxy:1080" or "http://proxy:3128"`)
	}
	parsed.Host = net.JoinHostPort(parsed.Hostname(), cmp.Or(parsed.Port(), proxyPorts[parsed.Scheme]))
	return parsed, nil
}

func dialProxy(ctx context.Context, proxyURL string, to Address) (net.Conn, error) {
	through, err := ParseProxyURL(proxyURL)
	if err != nil {
		return nil, verdict.GiveUp("proxy_url "+err.Error(), "")
	}
	conn, err := DialThrough(ctx, through, to)
	if err != nil {
		if ctx.Err() != nil {
			err = errNoAnswer
		}
		return nil, &verdict.Advice{Err: fmt.Errorf("through proxy %s: %w", through.Host, Plain(ctx, err))}
	}
	return conn, nil
}

// DialThrough connects from this machine, through a proxy from [ParseProxyURL].
func DialThrough(ctx context.Context, through *url.URL, to Address) (net.Conn, error) {
	if strings.HasPrefix(through.Scheme, "http") {
		return dialConnect(ctx, through, to)
	}
	dialer, err := proxy.FromURL(through, proxy.Direct)
	if err != nil {
		return nil, err
	}
	return dialer.(proxy.ContextDialer).DialContext(ctx, "tcp", to.String()) //nolint:forcetypeassert // The SOCKS dialer is one.
}

// DialProxy connects to an http or https proxy itself.
func DialProxy(ctx context.Context, through *url.URL) (net.Conn, error) {
	if through.Scheme == "https" {
		return new(tls.Dialer).DialContext(ctx, "tcp", through.Host)
	}
	return new(net.Dialer).DialContext(ctx, "tcp", through.Host)
}

func dialConnect(ctx context.Context, through *url.URL, to Address) (net.Conn, error) {
	conn, err := DialProxy(ctx, through)
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()

	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: to.String()}, Host: to.String(), Header: http.Header{}}
	if through.User != nil {
		password, _ := through.User.Password()
		request.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(through.User.Username()+":"+password)))
	}
	answer := bufio.NewReader(io.LimitReader(conn, 64<<10))
	if err = request.Write(conn); err == nil {
		err = readConnectAnswer(answer, request)
	}
	if err != nil {
		_ = conn.Close()
		return nil, err
	}
	greeting, _ := answer.Peek(answer.Buffered()) // The server speaks first.
	return prefixedConn{conn, io.MultiReader(strings.NewReader(string(greeting)), conn)}, nil
}

func readConnectAnswer(answer *bufio.Reader, request *http.Request) error {
	response, err := http.ReadResponse(answer, request) //nolint:bodyclose // The body is the tunnel.
	if err != nil {
		return err
	}
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("it answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	}
	return nil
}

// prefixedConn is a connection from which some bytes were read too early.
type prefixedConn struct {
	net.Conn
	reader io.Reader
}

func (c prefixedConn) Read(p []byte) (int, error) { return c.reader.Read(p) }
