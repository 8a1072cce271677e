package http

import (
	"context"
	"net"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// maxIdle is less than servers give a client to begin its request.
const maxIdle = 500 * time.Millisecond

// earlyDial is a machine whose one connection is made before it is asked for.
type earlyDial struct {
	transport.Machine
	again func() *earlyDial
	close context.CancelFunc

	done         chan struct{}
	conn         net.Conn
	err          error
	began, ended time.Time
}

func dialEarly(ctx context.Context, at engine.Site, limit time.Duration) *earlyDial {
	d := &earlyDial{Machine: at.Machine, done: make(chan struct{}), began: time.Now()}
	d.again = func() *earlyDial { return dialEarly(ctx, at, limit) }
	open, cancel := context.WithCancelCause(ctx)
	d.close = func() { cancel(nil) }
	go func() {
		defer close(d.done)
		defer time.AfterFunc(limit, func() { cancel(verdict.ErrAttemptTimeout) }).Stop()
		d.conn, d.err = at.Machine.Dial(open, "tcp", at.Address)
		d.ended = time.Now()
	}()
	return d
}

// wait returns how long the dial took.
func (d *earlyDial) wait() time.Duration {
	<-d.done
	return d.ended.Sub(d.began)
}

// ifFresh dials again in place of a connection that the server may have given up on. A failed dial stands.
func (d *earlyDial) ifFresh() *earlyDial {
	if d.wait(); d.err != nil || time.Since(d.ended) <= maxIdle {
		return d
	}
	d.close()
	return d.again()
}

func (d *earlyDial) Dial(context.Context, string, transport.Address) (net.Conn, error) {
	<-d.done
	return d.conn, d.err
}
