// Package shell runs a command through a POSIX shell or PowerShell, the same way
// on this machine, over SSH and over WinRM.
//
// The shell reads a script on standard input, so no secret is on a command line
// and nothing is written to disk. The script frames the command's output with a
// random marker: text from login scripts is left out, and a command that never
// ran or never finished has no exit status.
package shell

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// startTimeout bounds the wait for the shell, which a forced command or a
// prompt at login would otherwise stretch to the whole of a check's timeout.
const startTimeout = 30 * time.Second

// Command is a program to run.
type Command struct {
	Argv  []string
	Env   map[string]string // Added to the session's own.
	Dir   string
	Stdin string
	// Input, in place of Stdin, is streamed to the command. That takes the
	// watchdog's place, so the command must end by itself when its input does,
	// which is also how it learns that we gave up or are gone. A read that is
	// under way when Run returns is not waited for.
	Input io.Reader
	// An error from either writer ends the command. Nil discards.
	Stdout, Stderr io.Writer
	// Notes, if set, is given the short lines that the command writes to standard error
	// after $_validate_marker_left$_validate_marker_right. They are no part of its output.
	Notes func(string)
}

// The statuses of a shell that could not run a program.
const (
	NotExecutable = 126
	NotFound      = 127
)

// Sudo says whom to run as. The zero value means no sudo.
type Sudo struct{ User, Password string }

// ErrUnfinished says that a command began, but was not seen to end.
var ErrUnfinished = errors.New("the command's session ended before the command did")

// Run runs a command and returns its exit status. If ctx ends first, so do the
// command and its children. Nothing is written to the command's writers once
// Run has returned.
func Run(ctx context.Context, on transport.Executor, sudo Sudo, command Command) (int, error) {
	m := newMarker()
	session, err := on.Start(ctx, commandLine(sudo, m))
	if err != nil {
		return 0, err
	}
	r := &run{command: command, sudo: sudo, script: script(command, sudo, m), diagnose: diagnosePOSIX}
	return r.in(ctx, on, session, m)
}

// in holds the conversation, and closes the session.
func (r *run) in(ctx context.Context, on transport.Pinger, session transport.Session, m marker) (int, error) {
	defer session.Close()
	r.stdin, r.endInput = session.Stdin, session.EndInput
	r.stdout, r.stderr = newStream(session.Stdout, m), newStream(session.Stderr, m)
	r.loginOut.Limit, r.loginErr.Limit = 4<<10, 4<<10
	r.started = make(chan struct{})
	defer r.valve.shut()
	status, err := r.wait(ctx)
	if errors.Is(err, ErrUnfinished) {
		// If a hop has died, this lets the machine know of it.
		ctx, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		_ = on.Ping(ctx)
	}
	return status, err
}

// run is one command's conversation with its session.
type run struct {
	command        Command
	sudo           Sudo
	script         string
	diagnose       func(what, said string) error // Explains why the command never began.
	stdin          io.Writer
	endInput       func() error
	stdout, stderr *stream
	valve          valve

	loginOut, loginErr Capture       // What came before the command's own output.
	started            chan struct{} // Closed once the command has begun.
	status             int
}

func (r *run) wait(ctx context.Context) (int, error) {
	done := make(chan error, 2)
	go func() { done <- r.readStdout() }()
	go func() {
		done <- r.readStderr()
		_, _ = r.stderr.reader.WriteTo(io.Discard) // What a job goes on writing must not hold up the status.
	}()
	if r.sudo.Password == "" {
		go r.send(r.script)
	}

	startTimer := time.NewTimer(startTimeout)
	defer startTimer.Stop()
	var ended error
	for pending := 2; pending > 0; {
		select {
		case err := <-done:
			pending--
			if refused, ok := errors.AsType[refusedOutputError](err); ok {
				return 0, refused.error
			}
			if _, ok := errors.AsType[*verdict.Advice](err); ok {
				return 0, err
			}
			ended = errors.Join(ended, err) // The other stream may know why.
		case <-startTimer.C:
			if !r.hasStarted() {
				return 0, r.notStarted("the shell did not start within " + startTimeout.String())
			}
		case <-ctx.Done():
			if !r.hasStarted() {
				return 0, r.notStarted("the shell had not started when time ran out")
			}
			return 0, fmt.Errorf("the command was still running, and was ended: %w", context.Cause(ctx))
		}
	}
	switch {
	case ended == nil && r.command.Input != nil:
		return r.status, nil
	case ended == nil:
		r.send("\n") // Releases the watchdog: what the command left running may stay.
		return r.status, nil
	case r.hasStarted():
		return 0, ErrUnfinished
	}
	return 0, r.notStarted("the session ended before the command began")
}

// send ignores failure: the outputs end too, and they tell why.
func (r *run) send(text string) { _, _ = io.WriteString(r.stdin, text) }

// streamInput ignores failure too. The command sees its input stop short.
func (r *run) streamInput() {
	_, _ = io.Copy(r.stdin, r.command.Input)
	_ = r.endInput()
}

func (r *run) hasStarted() bool {
	select {
	case <-r.started:
		return true
	default:
		return false
	}
}

func (r *run) readStdout() error {
	word, err := r.stdout.next(r.valve.guard(&r.loginOut))
	switch {
	case err != nil:
		return err
	case word == wordNoDir:
		return verdict.Advise("the working directory is missing, or may not be entered", "Check working_dir, and the user's permissions on it.")
	case word == wordNoProgram:
		return verdict.Advise(r.command.Argv[0]+" was not found, or is not executable", "Install it, or give its full path.")
	case word != wordStart:
		return io.ErrUnexpectedEOF
	}
	close(r.started)
	if r.command.Input != nil {
		go r.streamInput() // No sooner, or the shell would read it with the script.
	}
	if word, err = r.stdout.next(r.valve.guard(r.command.Stdout)); err != nil {
		return err
	}
	r.status, err = strconv.Atoi(word)
	return err
}

func (r *run) readStderr() error {
	passwordSent := false
	for {
		word, err := r.stderr.next(r.valve.guard(&r.loginErr))
		switch {
		case err != nil:
			return err
		case word == wordStart:
			return r.readCommandStderr()
		case word == wordReady:
			go r.send(r.script)
		case word != wordPassword:
			return io.ErrUnexpectedEOF
		case passwordSent:
			// Final, since more tries could lock the account.
			return verdict.GiveUp("sudo refused the password", "Check sudo_password. It is the password of the user who logs in.")
		default:
			passwordSent = true
			r.send(r.sudo.Password + "\n")
		}
	}
}

func (r *run) readCommandStderr() error {
	for {
		word, err := r.stderr.next(r.valve.guard(r.command.Stderr))
		if err != nil || word == wordEnd {
			return err
		}
		if r.command.Notes != nil {
			r.valve.do(func() { r.command.Notes(word) })
		}
	}
}
