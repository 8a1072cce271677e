package ssh

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/local"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/ssh/sshauth"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// NewAgent returns an agent that holds the hops' keys until ctx ends.
func (p *Pool) NewAgent(ctx context.Context, hops ...Hop) (*sshauth.Agent, error) {
	credentials := make([]sshauth.Credentials, len(hops))
	for i, hop := range hops {
		credentials[i] = hop.Credentials
	}
	return p.keyring.NewAgent(ctx, credentials...)
}

// Forwarded is an agent that programs on a machine can use.
type Forwarded struct {
	// Machine is where to run them. It need not be released.
	Machine transport.Machine
	Socket  string // For SSH_AUTH_SOCK.
	Close   func()
}

// ForwardAgent offers an agent on a machine from [Pool.Connect], until it is closed or ctx ends.
// Over SSH that takes a connection of its own, since OpenSSH gives an agent to
// every later session of the connection that brought it.
func ForwardAgent(ctx context.Context, to transport.Machine, keys *sshauth.Agent) (Forwarded, error) {
	ctx, cancel := context.WithCancel(ctx)
	forward := listenAsAgent
	if far, overSSH := to.(machine); overSSH {
		forward = far.conn.forwardAgent
	}
	forwarded, err := forward(ctx, keys)
	if err != nil {
		cancel()
		return Forwarded{}, err
	}
	remove := forwarded.Close
	forwarded.Close = func() {
		cancel()
		remove()
	}
	context.AfterFunc(ctx, remove)
	return forwarded, nil
}

func listenAsAgent(ctx context.Context, keys *sshauth.Agent) (Forwarded, error) {
	// TMPDIR may be too long for a socket's address.
	dir, err := os.MkdirTemp("/tmp", "validate-agent.")
	if err != nil {
		return Forwarded{}, fmt.Errorf("the agent's socket could not be made: %w", err)
	}
	socket := filepath.Join(dir, "agent")
	listener, err := new(net.ListenConfig).Listen(ctx, "unix", socket)
	if err != nil {
		return Forwarded{}, fmt.Errorf("the agent's socket could not be made: %w", errors.Join(err, os.Remove(dir)))
	}
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go keys.Serve(conn)
		}
	}()
	return Forwarded{Machine: local.Machine(), Socket: socket, Close: func() {
		_ = listener.Close()
		_ = os.RemoveAll(dir)
	}}, nil
}

func (c *connection) forwardAgent(ctx context.Context, keys *sshauth.Agent) (Forwarded, error) {
	unshared := &slot{slotKey: slotKey{parent: c.slot.parent, hop: c.slot.hop, purpose: forAgent}, pool: c.slot.pool, server: c.slot.server}
	own, err := unshared.acquire(ctx, c.parent, Retry)
	if err != nil {
		return Forwarded{}, err
	}
	// Without its slot, the connection closes when its last session has.
	own.retire()
	abort := context.AfterFunc(ctx, func() { own.close(errLost) })
	defer abort()
	defer own.release()
	go serveAgent(own.client.HandleChannelOpen("auth-agent@openssh.com"), keys)

	session, socket, err := own.holdAgent()
	if err != nil {
		own.close(errLost)
		return Forwarded{}, err
	}
	own.retain()
	go func() {
		_ = session.Wait()
		own.release()
	}()
	return Forwarded{Machine: own.machine(), Socket: socket, Close: func() { go session.Close() }}, nil
}

func serveAgent(requests <-chan ssh.NewChannel, keys *sshauth.Agent) {
	for request := range requests {
		if channel, others, err := request.Accept(); err == nil {
			go ssh.DiscardRequests(others)
			go keys.Serve(channel)
		}
	}
}

const (
	socketLabel = "validate-agent="
	// holdCommand means the same in sh, csh and fish.
	holdCommand = `exec /bin/sh -c 'echo; echo "` + socketLabel + `$SSH_AUTH_SOCK"; read line'`
)

var errNoForwarding = verdict.GiveUp("the host does not allow agent forwarding",
	"See AllowAgentForwarding and DisableForwarding in its sshd_config, "+
		"and restrict or no-agent-forwarding in authorized_keys. Or run with local = true.")

// holdAgent asks for the agent in a session that then stays open, because
// Dropbear's socket lasts only as long as the session.
func (c *connection) holdAgent() (session *ssh.Session, socket string, err error) {
	c.sessions.reserve()
	if session, err = c.client.NewSession(); err != nil {
		return nil, "", c.slot.hop.blame(errNoSessions)
	}
	if agent.RequestAgentForwarding(session) != nil {
		if _, _, err := c.client.SendRequest("keepalive@openssh.com", true, nil); err != nil {
			return nil, "", c.lost()
		}
		return nil, "", errNoForwarding
	}
	_, inErr := session.StdinPipe()
	output, outErr := session.StdoutPipe()
	if errors.Join(inErr, outErr, session.Start(holdCommand)) == nil {
		for lines := bufio.NewScanner(io.LimitReader(output, 1<<20)); lines.Scan(); {
			if socket, found := strings.CutPrefix(lines.Text(), socketLabel); found && socket != "" {
				return session, socket, nil
			} else if found {
				return nil, "", errNoForwarding
			}
		}
	}
	return nil, "", c.slot.hop.blame(errors.New("the session that holds the agent ended early"))
}
