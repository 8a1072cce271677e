package gate

import (
	"context"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// listed gives the listings in turn, the last for ever. Each letter is a host: one in upper
// case passes, after 100ms, and one in lower case fails. "!" is a listing that fails.
func listed(listings ...string) Job {
	made := 0
	return Job{List: func(context.Context) (targets []Target, _ verdict.Attempt) {
		listing := listings[min(made, len(listings)-1)]
		made++
		for _, name := range listing {
			targets = append(targets, Target{string(name), func(context.Context) verdict.Attempt {
				time.Sleep(100 * time.Millisecond)
				return judged(unicode.IsUpper(name))
			}})
		}
		return targets, judged(listing != "!")
	}}
}

func TestListedHostsAreFollowed(t *testing.T) {
	for _, c := range []struct {
		name     string
		policy   func(*Policy)
		listings []string
		ending   Ending
		hosts    string
	}{
		{"all pass", holding(0, 0, 0), []string{"AB"}, Passed, "AB"},
		{"one that came during the passes is checked", holding(0, 0, 0), []string{"A", "Ab"}, TimedOut, "Ab"},
		{"one that went no longer blocks", holding(0, 0, 0), []string{"Ab", "Ab", "AC"}, Passed, "AC"},
		{"nor does its pass count", holding(0, 0, 2), []string{"AB", "Ac"}, TimedOut, "Ac"},
		{"passes do not count while the listing fails", holding(0, 0, 0), []string{"A", "!"}, TimedOut, "A"},
		{"a listing is waited for", holding(0, 0, 0), []string{"!", "!", "A"}, Passed, "A"},
		{"but not past max_attempts", func(p *Policy) { p.MaxAttempts = 1 }, []string{"!", "A"}, GaveUp, ""},
		{"nor are more hosts", func(p *Policy) { p.MaxAttempts, p.MinPassing = 1, 2 }, []string{"A", "AB"}, GaveUp, "A"},
		{"a hold follows them", holding(9*time.Second, 0, 0), []string{"A", "A", "AB", "AB", "B"}, Passed, "B"},
		{"a listing that fails ends a hold", holding(9*time.Second, 0, 0), []string{"A", "A", "A", "!", "A"}, FailedHold, "A"},
		{"so does the loss of every host that held", holding(9*time.Second, 0, 0), []string{"A", "A", "A", "B"}, FailedHold, "B"},
	} {
		t.Run(c.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				result, hosts := Run(t.Context(), policy(c.policy), listed(c.listings...)), ""
				for _, host := range result.Hosts {
					hosts += host.Name
				}
				if result.Ending != c.ending || hosts != c.hosts {
					t.Errorf("want %v with %q, got %v with %q", c.ending, c.hosts, result.Ending, hosts)
				}
			})
		})
	}
}

func TestAPassGoesStaleWhileTheListChanges(t *testing.T) {
	for before, minPassing := range map[string]int{"Ab": 0, "A": 2, "!": 0} {
		synctest.Test(t, func(t *testing.T) {
			after := map[int]string{0: "A", 2: "AB"}[minPassing]
			job := listed(slices.Concat([]string{strings.Replace(before, "!", "A", 1)}, slices.Repeat([]string{before}, 30), []string{after})...)
			list, started := job.List, time.Now()
			job.List = func(ctx context.Context) ([]Target, verdict.Attempt) {
				targets, attempt := list(ctx)
				targets[0].Attempt = func(context.Context) verdict.Attempt { return judged(time.Since(started) < time.Second) }
				return targets, attempt
			}
			if result := Run(t.Context(), policy(holding(0, 0, minPassing)), job); result.Ending != TimedOut {
				t.Errorf("after %q: %v at %v", before, result.Ending, result.Elapsed)
			}
		})
	}
}
