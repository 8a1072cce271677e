package winrm

import (
	"context"
	"errors"
	"fmt"
	"net"
	"regexp"
	"sync/atomic"
	"time"

	"github.com/masterzen/winrm"
	"github.com/masterzen/winrm/soap"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

const (
	// operationTimeout is how long the server may hold a request. It is under MaxTimeoutms's default of a minute.
	operationTimeout = "PT20S"
	requestTimeout   = 40 * time.Second
	// maxEnvelope is the lowest default of MaxEnvelopeSizekb.
	maxEnvelope = 150 << 10
	// maxAnswer is what may be read for one request, with its handshakes.
	maxAnswer = 4 * maxEnvelope
)

var (
	errRefused  = errors.New("WinRM refused the user or the password")
	errTooLarge = errors.New("WinRM's answer is larger than was asked for")
)

// channel makes one request at a time, on a connection that it keeps: NTLM's login belongs to the connection.
type channel struct {
	*machine
	life   context.Context // Its end closes the connection.
	client *winrm.Client
	poster winrm.Transporter
	spare  atomic.Pointer[net.Conn] // Dialled ahead of the first request.
	budget atomic.Int64             // The bytes that the current request may still read.
	end    context.CancelCauseFunc
}

func (m *machine) newChannel(ctx context.Context) (*channel, error) {
	c := &channel{machine: m}
	c.life, c.end = context.WithCancelCause(ctx)
	dial := func(_, _ string) (net.Conn, error) {
		if conn := c.spare.Swap(nil); conn != nil {
			return *conn, nil
		}
		return c.dial()
	}
	c.poster = winrm.NewClientNTLMWithDial(dial)
	if m.endpoint.Login.Basic {
		c.poster = winrm.NewClientWithDial(dial)
	}
	// The dialer decides where requests go and adds TLS. Under any other name, the library would heed HTTP_PROXY.
	endpoint := &winrm.Endpoint{Host: "localhost", Port: m.endpoint.Address.Port}
	var err error
	c.client, err = winrm.NewClientWithParameters(endpoint, m.endpoint.Login.User, m.endpoint.Login.Password,
		&winrm.Parameters{TransportDecorator: func() winrm.Transporter { return c.poster }})
	return c, err
}

func (c *channel) dial() (net.Conn, error) {
	conn, err := c.from.Dial(c.life, "tcp", c.endpoint.Address)
	if err == nil && c.endpoint.StartTLS != nil {
		conn, err = c.endpoint.StartTLS(c.life, conn)
	}
	if err != nil {
		return nil, err
	}
	return boundedConn{conn, &c.budget}, nil
}

// connect dials without logging in.
func (c *channel) connect() error {
	defer c.limitTime()()
	conn, err := c.dial()
	if err != nil {
		return c.explain(err)
	}
	c.spare.Store(&conn)
	return nil
}

func (c *channel) limitTime() (stop func() bool) {
	return time.AfterFunc(requestTimeout, func() { c.end(errors.New("WinRM did not answer")) }).Stop
}

// boundedConn fails once it has read its budget, since the library reads answers of any size.
type boundedConn struct {
	net.Conn
	budget *atomic.Int64
}

func (c boundedConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if c.budget.Add(-int64(n)) < 0 {
		return 0, errTooLarge
	}
	return n, err
}

func (c *channel) post(request *soap.SoapMessage) (_ answer, err error) {
	defer c.limitTime()()
	defer func() {
		if recover() != nil {
			err = errors.New("WinRM's answer could not be read")
		}
	}()
	c.budget.Store(maxAnswer)
	body, err := c.poster.Post(c.client, request)
	if err != nil {
		return answer{}, c.explain(err)
	}
	return parseAnswer(body)
}

// httpStatus finds the status in the library's errors, which have no types.
var httpStatus = regexp.MustCompile(`(negotiation returned HTTP|http response error:|challenge, got) (\d{3})`)

func (c *channel) explain(err error) error {
	switch found := httpStatus.FindStringSubmatch(err.Error()); {
	case found != nil && found[2] == "401":
		return errRefused
	case found != nil:
		return verdict.Advise("the service answered with HTTP status "+found[2]+", and not as WinRM does", "Check port and https in the winrm block.")
	case c.life.Err() != nil && !errors.Is(err, transport.ErrNoAnswer):
		return context.Cause(c.life)
	}
	return transport.Plain(c.life, err)
}

func (c *channel) url() string {
	if c.endpoint.StartTLS != nil {
		return fmt.Sprintf("https://%s/wsman", c.endpoint.Address)
	}
	return fmt.Sprintf("http://%s/wsman", c.endpoint.Address)
}
