package sshserver

import (
	"context"
	"io"
	"os/exec"
	"time"

	"golang.org/x/crypto/ssh"
)

// serveSession runs the command of a session's first exec request, and refuses all other requests.
func (s *Server) serveSession(ctx context.Context, request ssh.NewChannel) {
	channel, requests, err := request.Accept()
	if err != nil {
		return
	}
	defer channel.Close()
	for request := range requests {
		var payload struct{ Command string }
		isExec := request.Type == "exec" && ssh.Unmarshal(request.Payload, &payload) == nil
		_ = request.Reply(isExec, nil)
		if isExec {
			s.note(func(a *Activity) { a.Commands = append(a.Commands, payload.Command) })
			go ssh.DiscardRequests(requests)
			// As with OpenSSH, a command that was killed has no exit status.
			if code := run(ctx, payload.Command, channel); code >= 0 {
				_, _ = channel.SendRequest("exit-status", false, ssh.Marshal(struct{ Code uint32 }{uint32(code)}))
			}
			return
		}
	}
}

// run returns the command's exit code, or -1. It ends the command when the connection ends.
func run(ctx context.Context, command string, channel ssh.Channel) int {
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", command)
	cmd.Stdout, cmd.Stderr = channel, channel.Stderr()
	cmd.WaitDelay = time.Second // for a background process that holds the output open
	ownSession(cmd)
	// With a pipe, a command can end while the client still holds its input open.
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return -1
	}
	go func() {
		_, _ = io.Copy(stdin, channel)
		_ = stdin.Close()
	}()
	_ = cmd.Run()
	_ = channel.CloseWrite()
	return cmd.ProcessState.ExitCode()
}
