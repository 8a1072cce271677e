package winrm

import (
	"errors"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

func TestAFleetSendsAWrongPasswordThreeTimes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, tries := newGuard(), 0
		var hosts sync.WaitGroup
		for range 50 {
			hosts.Go(func() {
				for final := false; !final; time.Sleep(time.Second) {
					advice, _ := errors.AsType[*verdict.Advice](g.logIn(t.Context(), func() error { tries++; return errRefused }))
					final = advice.Final
				}
			})
		}
		hosts.Wait()
		if tries != 3 {
			t.Errorf("it was sent %d times", tries)
		}
	})
}

func TestAPasswordThatIsSetAfterAMinuteIsAccepted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, set := newGuard(), time.Now().Add(time.Minute)
		try := func() error {
			if time.Now().Before(set) {
				return errRefused
			}
			return nil
		}
		for g.logIn(t.Context(), try) != nil {
			if time.Sleep(time.Second); time.Since(set) > 2*time.Minute {
				t.Fatal("it was not")
			}
		}
	})
}

func TestOnlyADomainsAccountIsTheSameOnEveryHost(t *testing.T) {
	for user, shared := range map[string]bool{`CORP\me`: true, "me@corp.example": true, "me": false, `.\me`: false} {
		on := func(host string) *guard {
			return guardOf(Endpoint{Address: transport.Address{Host: host}, Login: Login{User: user}})
		}
		if (on("a") == on("b")) != shared {
			t.Errorf("%s: want shared to be %v", user, shared)
		}
	}
}
