package ssh_test

import (
	"fmt"
	"math"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/sshserver"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/ssh"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/ssh/sshauth"
)

// wantNoBan judges the refused connections by the default rules of OpenSSH and fail2ban.
func wantNoBan(t *testing.T, host *memoryHost) {
	t.Helper()
	time.Sleep(3 * time.Minute) // Connections that were kept open end.
	refusals := host.Activity().Refusals
	wantNoPenalty(t, refusals)
	count, first := 0.0, time.Time{}
	for i, at := range refusals {
		if i == 0 {
			first = at
		} else if span := at.Sub(first); span > 10*time.Minute {
			count, first = math.Round(count*600/span.Seconds()), at.Add(-10*time.Minute)
		}
		if count++; count >= 5 {
			t.Fatalf("fail2ban would ban at refusal %d of %v", i+1, refusals)
		}
	}
}

func wantNoPenalty(t *testing.T, refusals []time.Time) {
	t.Helper()
	var until time.Time
	for i, at := range refusals {
		if until = at.Add(max(0, until.Sub(at)) + 5*time.Second); until.Sub(at) > 15*time.Second {
			t.Errorf("OpenSSH would penalise at refusal %d of %v", i+1, refusals)
		}
	}
}

// admitsAfter returns a host that refuses everyone for a while.
func admitsAfter(n *memoryNetwork, wait time.Duration, options sshserver.Options) *memoryHost {
	ready := time.Now().Add(wait)
	options.Admits = func(string) bool { return time.Now().After(ready) }
	return n.start("10.0.0.1", options)
}

func TestLateCredentialsAreFoundWithoutABan(t *testing.T) {
	const s = time.Second
	for _, c := range []struct {
		users             int
		password          bool
		late, by, timeout time.Duration
	}{
		{1, false, 1 * s, 5 * s, 300 * s},
		{1, false, 10 * s, 15 * s, 300 * s},
		{1, false, 60 * s, 73 * s, 300 * s},
		{1, false, 150 * s, 173 * s, 300 * s},
		{1, false, 280 * s, 290 * s, 300 * s},
		{1, false, 500 * s, 591 * s, 600 * s},
		{1, false, 900 * s, 930 * s, 3600 * s},
		{2, false, 60 * s, 81 * s, 300 * s},
		{3, false, 60 * s, 81 * s, 300 * s},
		{4, false, 60 * s, 292 * s, 300 * s},
		{1, true, 10 * s, 21 * s, 300 * s},
		{1, true, 60 * s, 81 * s, 300 * s},
		{2, true, 60 * s, 81 * s, 300 * s},
		{1, true, 5 * s, 10 * s, 10 * s},
		{1, true, 100 * s, 120 * s, 120 * s},
	} {
		t.Run(fmt.Sprintf("%+v", c), func(t *testing.T) {
			t.Parallel()
			synctest.Test(t, func(t *testing.T) {
				n := newMemoryNetwork(t)
				began, host := time.Now(), admitsAfter(n, c.late, sshserver.Options{Password: "open sesame"})
				if c.password {
					host.hop.Credentials = sshauth.Credentials{Password: "open sesame"}
				}
				var checks sync.WaitGroup
				for check := range 3 * c.users {
					checks.Go(func() {
						if err := n.waitFor(c.timeout, host.as(fmt.Sprint("user", check%c.users))); err != nil || time.Since(began) > c.by+5*s {
							t.Errorf("after %v: %v", time.Since(began), err)
						}
					})
				}
				checks.Wait()
				if c.users < 4 {
					wantNoBan(t, host)
				}
				wantNoPenalty(t, host.Activity().Refusals)
			})
		})
	}
}

func TestCredentialsThatNeverWorkGetNobodyBanned(t *testing.T) {
	for name, options := range map[string]sshserver.Options{"by default": {}, "with few tries": {MaxAuthTries: 3}} {
		for users := 1; users <= 3; users++ {
			t.Run(fmt.Sprint(name, users), func(t *testing.T) {
				t.Parallel()
				synctest.Test(t, func(t *testing.T) {
					n := newMemoryNetwork(t)
					options := options
					options.Admits = func(user string) bool { return user == "deploy" }
					host := n.start("10.0.0.1", options)
					var checks sync.WaitGroup
					for user := range users {
						checks.Go(func() {
							wantError(t, n.waitFor(time.Hour, host.as(fmt.Sprint("typo", user))), "login refused for user")
						})
					}
					time.Sleep(290 * time.Second)
					if took, err := n.try(ssh.FirstAttempt, host.hop); err != nil || took > 5*time.Second {
						t.Errorf("a login that is right took %v: %v", took, err)
					}
					checks.Wait()
					wantNoBan(t, host)
					if tries := len(host.Activity().Refusals); tries < 15 {
						t.Errorf("only %d tries in an hour", tries)
					}
				})
			})
		}
	}
}

func TestManyUsersAtOnceOweOpenSSHNoPenalty(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		n := newMemoryNetwork(t)
		host := admitsAfter(n, 100*time.Second, sshserver.Options{})
		var checks sync.WaitGroup
		for user := range 12 {
			checks.Go(func() {
				if err := n.waitFor(5*time.Minute, host.as(fmt.Sprint("user", user))); err != nil {
					t.Error(err)
				}
			})
		}
		checks.Wait()
		wantNoPenalty(t, host.Activity().Refusals)
	})
}
