package transport

import (
	"context"
	"errors"
	"net"
	"time"
)

// TCP waits longer after each dropped SYN, so a lone dial notices a firewall
// opening only seconds later. Fresh dials are made while it waits.
const (
	firstRedial = 500 * time.Millisecond // Longer than a healthy dial takes.
	redialEvery = 130 * time.Millisecond
	redialLife  = 2 * time.Second
)

type dialResult struct {
	conn net.Conn
	err  error
}

// DialEagerly is [Dialer.Dial], but only the dial is bound to ctx.
func DialEagerly(ctx context.Context, from Network, network string, to Address) (net.Conn, error) {
	ctx, cancel := context.WithCancel(ctx)
	results := make(chan dialResult)
	decided := make(chan struct{})
	redials := 0
	defer func() {
		close(decided)
		cancel()
		from.Redialled(redials)
	}()
	offer := func(conn net.Conn, err error) {
		select {
		case results <- dialResult{conn, err}:
		case <-decided:
			if conn != nil {
				_ = conn.Close()
			}
		}
	}
	go func() { offer(from.DialOnce(ctx, network, to)) }()

	// A bastion tries a name's addresses in turn, and one that is silent would
	// hide the rest. So redials go to each address, once those are known.
	targets := []Address{to}
	resolved := make(chan []Address, 1)
	timer := time.NewTimer(firstRedial)
	defer timer.Stop()
	for {
		select {
		case result := <-results:
			return result.conn, result.err
		case targets = <-resolved:
		case <-timer.C:
			if network != "tcp" {
				continue
			}
			if redials == 0 && to.IsName() {
				go func() {
					if addresses, err := addressesOf(ctx, from, to); err == nil {
						resolved <- addresses
					}
				}()
			}
			target, onlyTarget := targets[redials%len(targets)], len(targets) == 1
			go func() {
				ctx, cancel := context.WithTimeout(ctx, redialLife)
				defer cancel()
				if conn, err := from.Redial(ctx, target); err == nil || onlyTarget && errors.Is(err, ErrRefused) {
					offer(conn, err)
				}
			}()
			redials++
			timer.Reset(redialEvery)
		}
	}
}
