package gate

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

func policy(change func(*Policy)) Policy {
	p := Policy{Timeout: time.Minute, Interval: 200 * time.Millisecond, PassInterval: time.Second, ConsecutivePasses: 1, MinPassing: 1, Parallelism: 100}
	if change != nil {
		change(&p)
	}
	return p
}

// play makes each host's attempts follow a script, whose last letter repeats:
// pass, fail, unable to tell, examine nothing, give up, hang, hang and then pass.
func play(scripts ...string) Job {
	made := make([]int, len(scripts))
	return Job{Hosts: len(scripts), Attempt: func(ctx context.Context, host int) verdict.Attempt {
		step := scripts[host][min(made[host], len(scripts[host])-1)]
		made[host]++
		switch step {
		case 'u':
			return verdict.Aborted("route", errors.New("lost"))
		case 'n':
			return verdict.Attempt{}
		case 'g':
			return verdict.Aborted("route", verdict.GiveUp("wrong key", ""))
		case 'h':
			<-ctx.Done()
			return verdict.Aborted("route", errors.New("hung"))
		case 'l':
			<-ctx.Done()
		}
		return verdict.Attempt{Findings: []verdict.Finding{verdict.Judge("status", step != 'f', "200", "503")}}
	}}
}

func TestEndings(t *testing.T) {
	for _, c := range []struct {
		name     string
		policy   func(*Policy)
		scripts  []string
		ending   Ending
		elapsed  time.Duration
		attempts []int
	}{
		{"passes at once", nil, []string{"p"}, Passed, 0, []int{1}},
		{"retries", nil, []string{"fufp"}, Passed, 600 * time.Millisecond, []int{4}},
		{"a flap restarts the streak", func(p *Policy) { p.ConsecutivePasses = 3 }, []string{"ppfppuppp"}, Passed, 6400 * time.Millisecond, []int{9}},
		{"examining nothing is no pass", func(p *Policy) { p.MaxAttempts = 2 }, []string{"n"}, GaveUp, 200 * time.Millisecond, []int{2}},
		{"no hosts is no pass", func(p *Policy) { p.MinPassing = 0 }, nil, GaveUp, 0, nil},
		{"too few attempts left for a streak", func(p *Policy) { p.ConsecutivePasses, p.MaxAttempts = 3, 4 }, []string{"pfp"}, GaveUp, time.Second, []int{2}},
		{"a final failure is not retried", nil, []string{"gp"}, GaveUp, 0, []int{1}},
		{"a pass after the deadline does not count", nil, []string{"l"}, TimedOut, time.Minute, []int{0}},
		{"enough hosts end the check", func(p *Policy) { p.MinPassing = 2 }, []string{"fp", "h", "ffp"}, Passed, 400 * time.Millisecond, []int{2, 0, 3}},
		{"a host's pass is final", func(p *Policy) { p.MinPassing = 2 }, []string{"pf", "fffp"}, Passed, 600 * time.Millisecond, []int{1, 4}},
		{"one host short", func(p *Policy) { p.MinPassing = 2 }, []string{"p", "h"}, TimedOut, time.Minute, []int{1, 1}},
		{"a lost cause still tries each host once", func(p *Policy) { p.MinPassing, p.Parallelism = 3, 1 }, []string{"g", "f", "p"}, GaveUp, 0, []int{1, 1, 1}},
		{"a waiting host holds no place", func(p *Policy) { p.Parallelism = 1 }, []string{"f", "f", "p"}, Passed, 0, []int{1, 1, 1}},
	} {
		t.Run(c.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				result := Run(t.Context(), policy(c.policy), play(c.scripts...))
				var attempts []int
				for _, host := range result.Hosts {
					attempts = append(attempts, host.Attempts)
				}
				if want, got := fmt.Sprint(c.ending, c.elapsed, c.attempts), fmt.Sprint(result.Ending, result.Elapsed, attempts); got != want {
					t.Errorf("want %s, got %s", want, got)
				}
			})
		})
	}
}

func TestAnInterruptIsNoPass(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(time.Second, cancel)
		if result := Run(ctx, policy(nil), play("l")); result.Ending != Interrupted || result.Hosts[0].Passed || result.Elapsed != time.Second {
			t.Errorf("%+v", result)
		}
	})
}

func TestTheDeadlineDoesNotHideTheLastFailure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		host := Run(t.Context(), policy(nil), play("ffh")).Hosts[0]
		const history = "[{0s 200ms status 503 2 false} {400ms 1m0s hung 1 true}]"
		if host.Failure.Findings[0].Got != "503" || fmt.Sprint(host.History) != history {
			t.Errorf("%+v", host)
		}
	})
}

func TestAnAttemptThatIgnoresItsContextDoesNotHoldTheCheck(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		result := Run(t.Context(), policy(nil), Job{Hosts: 1, Attempt: func(context.Context, int) verdict.Attempt {
			time.Sleep(time.Hour)
			return verdict.Attempt{}
		}})
		if result.Ending != TimedOut || result.Elapsed > time.Minute+time.Second {
			t.Errorf("%+v", result)
		}
		time.Sleep(time.Hour)
	})
}

func TestParallelismIsABound(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		result := Run(t.Context(), policy(func(p *Policy) { p.MinPassing, p.Parallelism = 10, 3 }), Job{Hosts: 10, Attempt: func(ctx context.Context, _ int) verdict.Attempt {
			time.Sleep(time.Second)
			return play("p").Attempt(ctx, 0)
		}})
		if result.Ending != Passed || result.Elapsed != 4*time.Second {
			t.Errorf("%v after %v", result.Ending, result.Elapsed)
		}
	})
}

func TestRetryAfterIsHonouredWithinBounds(t *testing.T) {
	for asked, want := range map[time.Duration]time.Duration{3 * time.Second: 3 * time.Second, time.Hour: 10 * time.Second} {
		synctest.Test(t, func(t *testing.T) {
			job := play("fp")
			result := Run(t.Context(), policy(func(p *Policy) { p.Timeout = 20 * time.Second }), Job{Hosts: 1, Attempt: func(ctx context.Context, host int) verdict.Attempt {
				attempt := job.Attempt(ctx, host)
				attempt.RetryAfter = asked
				return attempt
			}})
			if result.Ending != Passed || result.Elapsed != want {
				t.Errorf("asked for %v: %v after %v", asked, result.Ending, result.Elapsed)
			}
		})
	}
}

func TestALongHistoryIsBoundedAndAddsUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var made atomic.Int32
		host := Run(t.Context(), policy(nil), Job{Hosts: 1, Attempt: func(context.Context, int) verdict.Attempt {
			return verdict.Aborted("route", fmt.Errorf("failure %d", made.Add(1)))
		}}).Hosts[0]
		total := 0
		for _, span := range host.History {
			total += span.Attempts
		}
		if len(host.History) != firstSpans+1+lastSpans || total != host.Attempts || total < 300 {
			t.Errorf("%d attempts: %+v", host.Attempts, host.History)
		}
	})
}
