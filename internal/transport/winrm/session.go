package winrm

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"io"
	"strings"
	"time"

	"github.com/masterzen/winrm"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport"
)

const (
	// maxInput keeps a request under the 16 KiB at which the library would encrypt it in parts. Windows
	// takes those only under CredSSP.
	maxInput = 10 << 10
	// exitGrace is how long a command may take to end once its input has.
	exitGrace = 2 * time.Second
	// closeTimeout bounds the whole of closing a shell.
	closeTimeout = 10 * time.Second
)

// session is a remote shell with one command. Waiting for output occupies a channel, so it has two.
type session struct {
	control, output    *channel
	shellID, commandID string
}

func (m *machine) Start(ctx context.Context, commandLine string) (transport.Session, error) {
	// The connections outlive ctx, since it is then that the command must be ended.
	life, end := context.WithCancelCause(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { end(errors.New("WinRM had not started the command when time ran out")) })
	s := &session{}
	err := s.open(life, m, commandLine)
	if stop(); err != nil {
		if s.shellID != "" {
			_, _ = s.control.post(winrm.NewDeleteShellRequest(s.control.url(), s.shellID, parameters()))
		}
		end(nil)
		return transport.Session{}, err
	}

	stdin, toStdin := io.Pipe()
	stdout, toStdout := io.Pipe()
	stderr, toStderr := io.Pipe()
	closing, closeNow := context.WithCancel(life)
	fail := func(err error) {
		if err != nil && closing.Err() == nil {
			m.broken.CompareAndSwap(nil, &err)
		}
		_, _ = toStdout.Close(), toStderr.Close()
	}
	received := make(chan struct{})
	go func() {
		defer close(received)
		fail(s.receive(toStdout, toStderr))
	}()
	m.sessions.Go(func() {
		defer end(nil)
		if err := s.send(stdin); err != nil {
			_ = stdin.Close()
			// A command that has ended takes no input, and then its output says more than this fault.
			if !happens(received, exitGrace) {
				fail(err)
			}
		}
		<-closing.Done()
		s.remove(happens(received, exitGrace))
	})
	return transport.Session{Stdin: toStdin, Stdout: stdout, Stderr: stderr, EndInput: toStdin.Close, Close: func() {
		closeNow()
		_, _, _ = toStdin.Close(), stdout.Close(), stderr.Close()
		time.AfterFunc(closeTimeout, func() { end(nil) })
	}}, nil
}

func happens(event <-chan struct{}, within time.Duration) bool {
	select {
	case <-event:
		return true
	case <-time.After(within):
		return false
	}
}

func (s *session) open(life context.Context, m *machine, commandLine string) (err error) {
	if s.control, err = m.newChannel(life); err != nil {
		return err
	}
	if s.output, err = m.newChannel(life); err != nil {
		return err
	}
	if err := s.control.connect(); err != nil {
		return err
	}
	err = guardOf(m.endpoint).logIn(life, func() error {
		created, err := s.control.post(winrm.NewOpenShellRequest(s.control.url(), parameters()))
		s.shellID = cmp.Or(created.ShellID, created.Selector)
		return err
	})
	if err != nil || s.shellID == "" {
		return cmp.Or(err, errors.New("WinRM opened no shell"))
	}
	started, err := s.control.post(commandRequest(s.control.url(), s.shellID, commandLine))
	if s.commandID = started.CommandID; err != nil || s.commandID == "" {
		return cmp.Or(err, errors.New("WinRM started no command"))
	}
	return nil
}

// send copies the command's input, and then ends it. No request is repeated, since its data may have arrived.
func (s *session) send(input io.Reader) error {
	buffer := make([]byte, maxInput)
	for {
		n, ended := input.Read(buffer)
		request := winrm.NewSendInputRequest(s.control.url(), s.shellID, s.commandID, buffer[:n], ended != nil, parameters())
		if _, err := s.control.post(request); err != nil || ended != nil {
			return err
		}
	}
}

// receive copies the command's output until it ends. After a failure it does not ask again, since output may be lost.
func (s *session) receive(stdout, stderr io.Writer) error {
	for {
		got, err := s.output.post(winrm.NewGetOutputRequest(s.output.url(), s.shellID, s.commandID, "stdout stderr", parameters()))
		if err != nil && !errors.Is(err, errTimedOut) {
			return err
		}
		for _, stream := range got.Streams {
			data, err := base64.StdEncoding.DecodeString(strings.TrimSpace(stream.Base64))
			if err != nil {
				return errors.New("WinRM sent damaged output")
			}
			to := stdout
			if stream.Name == "stderr" {
				to = stderr
			}
			_, _ = to.Write(data) // It fails only once nobody reads.
		}
		if strings.HasSuffix(got.State.URI, "/Done") {
			return nil
		}
		if len(got.Streams) == 0 && !transport.Sleep(s.output.life, 50*time.Millisecond) {
			return context.Cause(s.output.life)
		}
	}
}

// remove ignores failure: the command ends itself in time, and Windows removes idle shells.
func (s *session) remove(commandEnded bool) {
	if !commandEnded {
		_, _ = s.control.post(winrm.NewSignalRequest(s.control.url(), s.shellID, s.commandID, parameters()))
	}
	_, _ = s.control.post(winrm.NewDeleteShellRequest(s.control.url(), s.shellID, parameters()))
}
