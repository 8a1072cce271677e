// Command demo applies examples/demo against a bastion and a service on loopback. It shows a gate that waits and
// opens, one that fails, and one that passes but does not hold. It verifies what it says of each.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"
)

const (
	healthCheck = "validate_http.healthy"
	// pause is how long the service spends in each stage of its start.
	pause = 3 * time.Second
)

func main() {
	// A closed standard output must not end us before we clean up. Sockets raise this too, so it is no interrupt.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	err := run(ctx)
	interrupted := ctx.Err() != nil
	stop()
	switch {
	case interrupted:
		say("Interrupted. The servers are stopped and their files removed.")
		os.Exit(130)
	case err != nil:
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
	say("Done. The servers are stopped and their files removed. The configuration is examples/demo/main.tf.")
}

func run(ctx context.Context) (err error) {
	dir, err := os.MkdirTemp("", "validate-demo")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	// An interrupted build or provider leaves its temporary files behind.
	if err := os.Setenv("TMPDIR", dir); err != nil {
		return err
	}

	say("Building the provider, and starting a bastion and a server on loopback.")
	s, err := openSite(dir)
	if err != nil {
		return err
	}
	defer s.close()
	if err := slowRelease(ctx, s); err != nil {
		return err
	}
	if err := brokenRelease(ctx, s); err != nil {
		return err
	}
	return shortLivedRelease(ctx, s)
}

func slowRelease(ctx context.Context, s *site) error {
	say("Release v1 is slow to start. The cutover depends on three checks, made through the bastion.")
	apply, err := s.deploy(ctx, "v1", 2*time.Minute)
	if err != nil {
		return err
	}
	if err := apply.WaitFor("validate_port.listening: Creating"); err != nil {
		return err
	}
	say("The service's port is closed, so the gate waits.")
	if err := holdsFor(ctx, s, pause); err != nil {
		return err
	}
	say("The port opens, but the service answers 503.")
	s.app.report("warming up")
	if err := s.app.listen(); err != nil {
		return err
	}
	if err := apply.WaitFor(healthCheck + ": Creating"); err != nil {
		return err
	}
	if err := holdsFor(ctx, s, pause); err != nil {
		return err
	}
	say("The service is healthy, and must stay so for 3s.")
	s.app.report(healthy)

	result, err := apply.Wait()
	if err != nil {
		return err
	}
	if result.ExitCode != 0 || s.live() != "v1" {
		return fmt.Errorf("want a cutover to v1, but the apply exited with %d and the live release is %q", result.ExitCode, s.live())
	}
	say("The gate opened, and only then did the cutover run: v1 is live.")
	return nil
}

// holdsFor waits, and fails if the cutover has run by then.
func holdsFor(ctx context.Context, s *site, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
	}
	if s.live() != "" {
		return errors.New("the cutover ran before the service was healthy")
	}
	return nil
}

func brokenRelease(ctx context.Context, s *site) error {
	const fault, timeout = "db pool exhausted", 5 * time.Second
	say(fmt.Sprintf("Release v2 is installed and listens, but is broken. It has %s to recover.", timeout))
	s.app.report(fault)
	return staysShut(ctx, s, "v2", timeout, fault)
}

func shortLivedRelease(ctx context.Context, s *site) error {
	say("Release v3 answers once, and then falls over. A single pass would have let it through.")
	s.app.report(healthy)
	s.app.next.Store(new("out of memory"))
	return staysShut(ctx, s, "v3", time.Minute, "did not keep passing")
}

// staysShut deploys a release, which must fail with a message that has the fault.
func staysShut(ctx context.Context, s *site, release string, timeout time.Duration, fault string) error {
	apply, err := s.deploy(ctx, release, timeout)
	if err != nil {
		return err
	}
	result, err := apply.Wait()
	if err != nil {
		return err
	}
	state, err := s.workspace.State(ctx)
	switch {
	case err != nil:
		return err
	case result.ExitCode != 1 || !result.Contains(fault):
		return fmt.Errorf("want the apply to fail and quote %q; it exited with %d", fault, result.ExitCode)
	case !state.Tainted(healthCheck):
		return errors.New(healthCheck + " is not tainted")
	case s.live() != "v1" || state.Attribute("terraform_data.cutover", "triggers_replace") != "v1":
		return errors.New("the failed check did not hold the cutover back")
	}
	say("The gate stayed shut, and v1 is still live. " + healthCheck + " is tainted, so the next apply checks again.")
	return nil
}

func say(text string) { fmt.Println("==>", text) }
