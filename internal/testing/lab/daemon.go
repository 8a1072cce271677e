package lab

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// Daemon is a program that stays in the foreground until it is stopped or the test ends. If the test fails, the
// end of its log is shown.
type Daemon struct {
	t       testing.TB
	command func() *exec.Cmd
	ready   string
	logFile string
	process *os.Process // nil while stopped
	exited  chan struct{}
}

// Start starts a daemon on the machine, and waits until it has printed ready, which may be empty.
func (m *Machine) Start(ready, program string, args ...string) *Daemon {
	m.t.Helper()
	return startDaemon(m.t, program, ready, func() *exec.Cmd { return m.Command(program, args...) })
}

func startDaemon(t testing.TB, name, ready string, command func() *exec.Cmd) *Daemon {
	t.Helper()
	d := &Daemon{t: t, command: command, ready: ready, logFile: filepath.Join(Dir(t), "log")}
	writeFile(t, d.logFile, "", 0o644)
	t.Cleanup(func() {
		d.Stop()
		if log := d.Log(); t.Failed() {
			t.Logf("log of %s:\n%s", name, log[max(0, len(log)-4096):])
		}
	})
	d.Start()
	return d
}

// Start starts a stopped daemon again, and waits until it is ready.
func (d *Daemon) Start() {
	d.t.Helper()
	if d.process != nil {
		d.t.Fatal("the daemon is already running")
	}
	log, err := os.OpenFile(d.logFile, os.O_WRONLY|os.O_APPEND, 0)
	must(d.t, err)
	defer log.Close()
	earlier := len(d.Log())
	cmd, exited := d.command(), make(chan struct{})
	cmd.Stdout, cmd.Stderr = log, log
	must(d.t, cmd.Start())
	d.process, d.exited = cmd.Process, exited
	go func() {
		_ = cmd.Wait()
		close(exited)
	}()
	Eventually(d.t, fmt.Sprintf("%s to print %q", cmd, d.ready), func() bool {
		running, ready := d.running(), strings.Contains(d.Log()[earlier:], d.ready)
		if !running && !ready {
			d.t.Fatalf("%s ended before it was ready", cmd)
		}
		return ready
	})
}

// Stop kills the daemon and its descendants at once, as a crash would, and so ends their connections.
func (d *Daemon) Stop() {
	d.t.Helper()
	if d.process == nil {
		return
	}
	if d.running() {
		freeze(d.process.Pid) // It must start no child between the listing and the killing.
		family := processTree(d.t, d.process.Pid)
		kill(family)
		<-d.exited
		// Children may hold the listening socket.
		Eventually(d.t, "the daemon's children to end", func() bool { return !slices.ContainsFunc(family, alive) })
	}
	d.process = nil
}

// Restart is Stop and then Start.
func (d *Daemon) Restart() {
	d.t.Helper()
	d.Stop()
	d.Start()
}

// Log returns all that the daemon has printed, over all restarts.
func (d *Daemon) Log() string {
	d.t.Helper()
	log, err := os.ReadFile(d.logFile)
	must(d.t, err)
	return string(log)
}

// WaitForLog waits until the log contains text.
func (d *Daemon) WaitForLog(text string) {
	d.t.Helper()
	Eventually(d.t, strconv.Quote(text)+" in the log", func() bool { return strings.Contains(d.Log(), text) })
}

func (d *Daemon) running() bool {
	select {
	case <-d.exited:
		return false
	default:
		return true
	}
}
