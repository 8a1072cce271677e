package winrm

import (
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// refusalPauses lie between the tries of a password that is refused, which a new machine may not have
// yet. There are fewer tries than the five at which a hardened Windows locks the account.
var refusalPauses = [...]time.Duration{30 * time.Second, 90 * time.Second}

// account is what Windows counts refusals of. A domain's account is the same on every host.
type account struct {
	user, password string
	host           transport.Address
}

// guards holds a *guard for each account, which all the checks of this process share.
var guards sync.Map

// guard keeps a wrong password from locking an account.
type guard struct {
	turn     chan struct{} // Held to read or write the rest, and during a login with a password that is in doubt.
	accepted bool
	refusals int
	next     time.Time
}

func newGuard() *guard { return &guard{turn: make(chan struct{}, 1)} }

func guardOf(endpoint Endpoint) *guard {
	key := account{user: strings.ToLower(endpoint.Login.User), password: endpoint.Login.Password}
	if !strings.ContainsAny(key.user, `\@`) || strings.HasPrefix(key.user, `.\`) {
		key.host = endpoint.Address
	}
	stored, _ := guards.LoadOrStore(key, newGuard())
	g, _ := stored.(*guard)
	return g
}

// logIn calls try, unless the password has been refused too lately or too often.
func (g *guard) logIn(ctx context.Context, try func() error) error {
	select {
	case g.turn <- struct{}{}:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	if g.accepted { // Then a host that refuses it has another reason, which locks nothing.
		<-g.turn
		return explainRefusal(try(), false)
	}
	defer func() { <-g.turn }()
	err := errRefused
	if g.refusals <= len(refusalPauses) && !time.Now().Before(g.next) {
		if err = try(); errors.Is(err, errRefused) {
			g.next = time.Now().Add(refusalPauses[min(g.refusals, len(refusalPauses)-1)])
			g.refusals++
		}
	}
	g.accepted = err == nil
	return explainRefusal(err, g.refusals > len(refusalPauses))
}

func explainRefusal(err error, final bool) error {
	if !errors.Is(err, errRefused) {
		return err
	}
	return &verdict.Advice{Err: err, Denied: true, Final: final, Hint: "Check user, password and auth in the winrm block. " +
		"Since Windows locks accounts, a password is tried three times at most: at once, after 30 seconds and after 2 minutes."}
}
