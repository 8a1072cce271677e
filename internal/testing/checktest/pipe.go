package checktest

import (
	"context"
	"fmt"
	"net"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// PipeAttempt is an attempt that was made in memory.
type PipeAttempt struct {
	verdict.Attempt
	Dials int
	t     *testing.T
}

// OverPipes makes one attempt of a network check against a server in memory. Time is simulated, so a silence
// costs nothing, and a busy machine changes nothing.
func OverPipes(t *testing.T, kind engine.Kind, config string, serve func(net.Conn)) PipeAttempt {
	t.Helper()
	var spec engine.Spec
	spy := kind
	spy.Read = func(c engine.Config) engine.Spec {
		spec = kind.Read(c)
		return spec
	}
	_, reading := args.Read(Parse(t, Fields(kind, engine.AsDataSource), config), func(b *args.Block) *engine.Check {
		return engine.ReadCheck(b, spy, engine.AsDataSource, engine.Defaults{})
	})
	if len(reading.Problems) > 0 {
		t.Fatalf("cannot be run: %+v\n%s", reading.Problems, config)
	}
	result := PipeAttempt{t: t}
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeoutCause(t.Context(), engine.DefaultAttemptTimeout, verdict.ErrAttemptTimeout)
		defer cancel()
		machine, target := &pipeMachine{serve: serve}, spec.Targets.List[0]
		result.Attempt = spec.NewProbe(&engine.Run{}, target)(ctx, engine.Site{Target: target, Machine: machine})
		result.Dials = int(machine.dials.Load())
	})
	return result
}

// Ends fails the test unless the first finding that does not hold has the outcome, and holds the text.
func (a PipeAttempt) Ends(outcome verdict.Outcome, text string) PipeAttempt {
	a.t.Helper()
	for _, finding := range a.Findings {
		if finding.Outcome != verdict.Holds {
			if finding.Outcome != outcome || !strings.Contains(fmt.Sprint(finding), text) {
				a.t.Errorf("want %q with %q, got %+v", outcome, text, finding)
			}
			return a
		}
	}
	a.t.Errorf("want %q with %q, got a pass", outcome, text)
	return a
}

type pipeMachine struct {
	transport.Machine
	serve func(net.Conn)
	dials atomic.Int32
}

func (*pipeMachine) Abilities() transport.Abilities {
	return transport.Abilities{Local: true, SeesResets: true, ConfirmsDials: true}
}

func (m *pipeMachine) Dial(ctx context.Context, _ string, _ transport.Address) (net.Conn, error) {
	m.dials.Add(1)
	near, far := net.Pipe()
	context.AfterFunc(ctx, func() { _ = near.Close() })
	go func() {
		defer far.Close()
		m.serve(far)
	}()
	return near, nil
}
