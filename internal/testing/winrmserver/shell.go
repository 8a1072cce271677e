package winrmserver

import (
	"bytes"
	"errors"
	"io"
	"os/exec"
	"slices"
	"sync"
	"time"
)

// shell runs one command at a time.
type shell struct {
	mu      sync.Mutex
	command *command
}

type command struct {
	cmd            *exec.Cmd
	stdin          io.WriteCloser
	stdout, stderr bytes.Buffer
	exitCode       *int
}

type lockedWriter struct {
	mu *sync.Mutex
	to io.Writer
}

func (w lockedWriter) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.to.Write(p)
}

func (s *shell) start(cmd *exec.Cmd) (err error) {
	c := &command{cmd: cmd}
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = lockedWriter{&s.mu, &c.stdout}, lockedWriter{&s.mu, &c.stderr}, 5*time.Second
	if c.stdin, err = cmd.StdinPipe(); err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	go func() {
		_ = cmd.Wait()
		s.mu.Lock()
		defer s.mu.Unlock()
		c.exitCode = new(cmd.ProcessState.ExitCode())
	}()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.command = c
	return nil
}

func (s *shell) current() *command {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.command
}

func (s *shell) send(data []byte, end bool) error {
	c := s.current()
	if c == nil {
		return errors.New("there is no command")
	}
	_, err := c.stdin.Write(data)
	if end {
		_ = c.stdin.Close()
	}
	return err
}

// take returns some of each output, and the exit code once there is no more.
func (s *shell) take(limit int) (stdout, stderr []byte, exitCode *int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	c := s.command
	if c == nil {
		return nil, nil, nil
	}
	stdout, stderr = slices.Clone(c.stdout.Next(limit)), slices.Clone(c.stderr.Next(limit))
	if c.stdout.Len()+c.stderr.Len() == 0 {
		exitCode = c.exitCode
	}
	return stdout, stderr, exitCode
}

// terminate ends only the command's own process, so that tests see whether the client has the rest ended.
func (s *shell) terminate() {
	if c := s.current(); c != nil {
		_ = c.cmd.Process.Kill()
	}
}
