package provider

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine/gate"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine/report"
)

// screen counts the lines that it is sent, and can be paused.
type screen struct {
	lines  int
	paused chan struct{}
}

func (s *screen) Write(p []byte) (int, error) {
	if s.paused != nil {
		<-s.paused
	}
	s.lines++
	return len(p), nil
}

// linesOfWaiting returns how many lines some checks show in a time.
func linesOfWaiting(t *testing.T, checks int, wait time.Duration, paused bool, reason func(second int) string) int {
	t.Helper()
	device := &screen{}
	synctest.Test(t, func(*testing.T) {
		if paused {
			device.paused = make(chan struct{})
			defer close(device.paused)
		}
		terminal := newTerminal(device)
		defer close(terminal.lines)
		all := make([]progress, checks)
		for second := 1; second <= int(wait.Seconds()); second++ {
			time.Sleep(time.Second)
			host := gate.Host{Attempts: 1, History: []gate.Span{{Summary: reason(second)}}}
			for i := range all {
				all[i].terminal = terminal
				all[i].watch(report.Run{Policy: gate.Policy{ConsecutivePasses: 1}, Result: gate.Result{
					Elapsed: time.Duration(second) * time.Second, Hosts: []gate.Host{host},
				}})
			}
		}
	})
	return device.lines
}

func TestProgressStaysReadable(t *testing.T) {
	steady, restless := func(int) string { return "refused" }, func(second int) string { return fmt.Sprint(second) }
	for name, c := range map[string]struct{ got, want int }{
		"a short wait":            {linesOfWaiting(t, 1, 2*time.Second, false, steady), 0},
		"one reason":              {linesOfWaiting(t, 1, 5*time.Minute, false, steady), 1},
		"a reason that changes":   {linesOfWaiting(t, 1, 5*time.Minute, false, restless), 13},
		"many checks":             {linesOfWaiting(t, 100, 23*time.Second, false, restless), 20},
		"each is shown in time":   {linesOfWaiting(t, 100, 5*time.Minute, false, steady), 100},
		"a paused terminal drops": {min(lineBurst, linesOfWaiting(t, 100, time.Minute, true, restless)), lineBurst},
	} {
		if c.got != c.want {
			t.Errorf("%s: %d lines, want %d", name, c.got, c.want)
		}
	}
}
