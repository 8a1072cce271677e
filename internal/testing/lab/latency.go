package lab

import (
	"os"
	"sync"
	"testing"
	"time"
)

const (
	mtu = 1500
	// packetsInFlight is enough that bursts are delayed and not lost.
	packetsInFlight = 16384
)

// NewDistantMachine returns a machine that the workstation reaches with the given round-trip time.
func NewDistantMachine(t testing.TB, roundTrip time.Duration) *Machine {
	t.Helper()
	workstation, distant := Workstation(t), newNamespace(t)
	var relays sync.WaitGroup
	t.Cleanup(relays.Wait)
	near, far := workstation.addTUN(distant.namespace), distant.addTUN("eth0")
	relays.Go(func() { relay(far, near, roundTrip/2) })
	relays.Go(func() { relay(near, far, roundTrip/2) })
	workstation.route(distant)
	return distant
}

func (m *Machine) addTUN(name string) *os.File {
	m.t.Helper()
	var device *os.File
	must(m.t, m.inside(func() (err error) {
		device, err = openTUN(name)
		return err
	}))
	m.t.Cleanup(func() { _ = device.Close() })
	m.ip("link set " + name + " txqueuelen 10000")
	return device
}

// relay delays each packet by itself, so that the delay does not limit throughput. It ends when from is closed.
func relay(to, from *os.File, delay time.Duration) {
	type packet struct {
		data []byte
		due  time.Time
	}
	inFlight := make(chan packet, packetsInFlight)
	go func() {
		defer close(inFlight)
		for {
			data := make([]byte, mtu)
			n, err := from.Read(data)
			if err != nil {
				return
			}
			inFlight <- packet{data[:n], time.Now().Add(delay)}
		}
	}()
	for p := range inFlight {
		time.Sleep(time.Until(p.due))
		_, _ = to.Write(p.data) // A device that is down loses packets, as a wire would.
	}
}
