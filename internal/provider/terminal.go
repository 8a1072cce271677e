package provider

import (
	"io"
	"os"
	"runtime"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// All checks together may write a burst of lines, and then one at each of these pauses.
const (
	lineBurst = 10
	linePause = 2 * time.Second
)

// terminal is where the user watches Terraform, which itself shows nothing that a provider prints.
type terminal struct {
	lines   chan string
	limiter *rate.Limiter
}

// controllingTerminal returns nil if the process has none.
var controllingTerminal = sync.OnceValue(func() *terminal {
	name := "/dev/tty"
	if runtime.GOOS == "windows" {
		name = "CONOUT$"
	}
	device, err := os.OpenFile(name, os.O_WRONLY, 0)
	if err != nil {
		return nil
	}
	return newTerminal(device)
})

func newTerminal(device io.Writer) *terminal {
	t := &terminal{lines: make(chan string, lineBurst), limiter: rate.NewLimiter(rate.Every(linePause), lineBurst)}
	go func() {
		for line := range t.lines {
			_, _ = io.WriteString(device, line+"\n")
		}
	}()
	return t
}

// show reports whether the line was taken. It never waits, since a terminal can be paused.
func (t *terminal) show(line string) bool {
	if !t.limiter.Allow() {
		return false
	}
	select {
	case t.lines <- line:
		return true
	default:
		return false
	}
}
