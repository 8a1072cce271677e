package gate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

func policy(change func(*Policy)) Policy {
	p := Policy{
		Timeout: time.Minute, Interval: 200 * time.Millisecond, PassInterval: time.Second, ConsecutivePasses: 1, MinPassing: 1,
		Parallelism: 100,
	}
	if change != nil {
		change(&p)
	}
	return p
}

// play makes each host's attempts follow a script, whose last letter repeats:
// pass, fail, unable to tell, examine nothing, give up, hang, hang and then pass,
// pass slowly, time out, be denied, pass and want a pause.
func play(scripts ...string) Job {
	made := make([]int, len(scripts))
	return jobOf(len(scripts), func(ctx context.Context, host int) verdict.Attempt {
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
		case 's':
			time.Sleep(4 * time.Second)
		case 't':
			time.Sleep(10 * time.Second)
			return judged(false)
		case 'd':
			return verdict.Attempt{Findings: judged(false).Findings, Denied: true}
		case 'w':
			return verdict.Attempt{Findings: judged(true).Findings, Pause: 7 * time.Second}
		case 'l':
			<-ctx.Done()
		}
		return verdict.Attempt{Findings: []verdict.Finding{verdict.Judge("status", step != 'f', "200", "503")}}
	})
}

func jobOf(hosts int, attempt func(ctx context.Context, host int) verdict.Attempt) (job Job) {
	for host := range hosts {
		job.Targets = append(job.Targets, Target{fmt.Sprint(host), func(ctx context.Context) verdict.Attempt { return attempt(ctx, host) }})
	}
	return job
}

func judged(passes bool) verdict.Attempt {
	return verdict.Attempt{Findings: []verdict.Finding{verdict.Judge("status", passes, "200", "503")}}
}

func holding(length time.Duration, failures, minPassing int) func(*Policy) {
	return func(p *Policy) { p.HoldFor, p.MaxFailures, p.MinPassing = length, failures, minPassing }
}

func TestEndings(t *testing.T) {
	all := func(p *Policy) { p.MinPassing = 0 }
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
		{
			"too few attempts left for a streak", func(p *Policy) { p.ConsecutivePasses, p.MaxAttempts = 3, 4 },
			[]string{"pfp"},
			GaveUp,
			time.Second,
			[]int{2},
		},
		{"a final failure is not retried", nil, []string{"gp"}, GaveUp, 0, []int{1}},
		{"a pass after the deadline does not count", nil, []string{"l"}, TimedOut, time.Minute, []int{0}},
		{"enough hosts end the check", func(p *Policy) { p.MinPassing = 2 }, []string{"fp", "h", "fffp"}, Passed, 600 * time.Millisecond, []int{3, 0, 4}},
		{"passes at once are not made again", all, []string{"p", "p", "p"}, Passed, 0, []int{1, 1, 1}},
		{"nor are those that are slow alike", all, []string{"s", "s"}, Passed, 4 * time.Second, []int{1, 1}},
		{"a stale pass is made again", all, []string{"p", "fffp"}, Passed, 600 * time.Millisecond, []int{2, 4}},
		{"a host that then fails waits again", all, []string{"pffp", "fffp"}, Passed, time.Second, []int{4, 5}},
		{"a slow pass may have waited for its host", all, []string{"pg", "s"}, GaveUp, 4 * time.Second, []int{2, 1}},
		{
			"a pass is made again past max_attempts", func(p *Policy) { all(p); p.MaxAttempts = 1 },
			[]string{"p", "s"},
			Passed, 4 * time.Second,
			[]int{2, 1},
		},
		{"and at the probe's own pace", all, []string{"wp", "fffp"}, Passed, 7 * time.Second, []int{2, 5}},
		{"refused credentials are tried ever more rarely", nil, []string{"ddddddp"}, Passed, 45 * time.Second, []int{7}},
		{"a hold", holding(90*time.Second, 0, 0), []string{"fp"}, Passed, 90200 * time.Millisecond, []int{92}},
		{"a failure ends a hold at once", holding(time.Minute, 0, 0), []string{"ppufp"}, FailedHold, 2 * time.Second, []int{3}},
		{"failures that a hold allows", holding(5*time.Second, 2, 0), []string{"pfpup"}, Passed, 5 * time.Second, []int{6}},
		{"one more than it allows", holding(5*time.Second, 2, 0), []string{"pfpufp"}, FailedHold, 4 * time.Second, []int{5}},
		{"a hold's last attempt must pass", holding(2*time.Second, 9, 0), []string{"ppfp"}, FailedHold, 2 * time.Second, []int{3}},
		{"a hold that hangs", holding(2*time.Second, 9, 0), []string{"ph"}, TimedOut, 62 * time.Second, []int{2}},
		{"a late host joins a hold", holding(4500*time.Millisecond, 0, 1), []string{"pppfp", "fp"}, Passed, 4500 * time.Millisecond, []int{4, 7}},
		{
			"not in place of one that had hung since before", holding(9*time.Second, 0, 1),
			[]string{"pt", "fffffffffffp"},
			FailedHold,
			11 * time.Second,
			[]int{2, 19},
		},
		{
			"a wait in the queue behind failures counts", func(p *Policy) { p.MinPassing, p.Parallelism, p.MaxAttempts = 2, 1, 1 },
			[]string{"pf", "t", "p"},
			GaveUp, 10 * time.Second,
			[]int{2, 1, 1},
		},
		{"one that dropped out does not", holding(time.Minute, 0, 1), []string{"pfp", "fpppf"}, FailedHold, 3200 * time.Millisecond, []int{2, 5}},
		{"one host short", func(p *Policy) { p.MinPassing = 2 }, []string{"p", "h"}, TimedOut, time.Minute, []int{1, 1}},
		{
			"a lost cause still tries each host once", func(p *Policy) { p.MinPassing, p.Parallelism = 3, 1 },
			[]string{"g", "f", "p"},
			GaveUp, 0,
			[]int{1, 1, 1},
		},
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
		const history = "[{0s 200ms status: want 200, got 503 2 false false} {400ms 1m0s hung 1 true false}]"
		if host.Failure.Findings[0].Got != "503" || fmt.Sprint(host.History) != history {
			t.Errorf("%+v", host)
		}
	})
}

func TestAnAttemptThatIgnoresItsContextDoesNotHoldTheCheck(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		result := Run(t.Context(), policy(nil), jobOf(1, func(context.Context, int) verdict.Attempt {
			time.Sleep(time.Hour)
			return verdict.Attempt{}
		}))
		if result.Ending != TimedOut || result.Elapsed > time.Minute+time.Second {
			t.Errorf("%+v", result)
		}
		time.Sleep(time.Hour)
	})
}

func TestParallelismIsABound(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		result := Run(t.Context(), policy(func(p *Policy) { p.MinPassing, p.Parallelism = 10, 3 }), jobOf(10, func(context.Context, int) verdict.Attempt {
			time.Sleep(time.Second)
			return judged(true)
		}))
		if result.Ending != Passed || result.Elapsed != 4*time.Second {
			t.Errorf("%v after %v", result.Ending, result.Elapsed)
		}
	})
}

func TestRetryAfterIsHonouredWithinBounds(t *testing.T) {
	for asked, want := range map[time.Duration]time.Duration{3 * time.Second: 3 * time.Second, time.Hour: 10 * time.Second} {
		synctest.Test(t, func(t *testing.T) {
			job := play("fp")
			result := Run(t.Context(), policy(func(p *Policy) { p.Timeout = 20 * time.Second }),
				jobOf(1, func(ctx context.Context, host int) verdict.Attempt {
					attempt := job.Targets[host].Attempt(ctx)
					attempt.RetryAfter = asked
					return attempt
				}))
			if result.Ending != Passed || result.Elapsed != want {
				t.Errorf("asked for %v: %v after %v", asked, result.Ending, result.Elapsed)
			}
		})
	}
}

func TestALongHistoryIsBoundedAndAddsUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var made atomic.Int32
		host := Run(t.Context(), policy(nil), jobOf(1, func(context.Context, int) verdict.Attempt {
			return verdict.Aborted("route", fmt.Errorf("failure %d", made.Add(1)))
		})).Hosts[0]
		total := 0
		for _, span := range host.History {
			total += span.Attempts
		}
		if len(host.History) != firstSpans+1+lastSpans || total != host.Attempts || total < 300 {
			t.Errorf("%d attempts: %+v", host.Attempts, host.History)
		}
	})
}

func TestAFleetThatPassesInManyRoundsIsAskedOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		result := Run(t.Context(), policy(holding(0, 0, 0)), jobOf(1000, func(_ context.Context, host int) verdict.Attempt {
			time.Sleep(time.Duration(500+host*37%2000) * time.Millisecond)
			return judged(true)
		}))
		if result.Ending != Passed || slices.ContainsFunc(result.Hosts, func(h Host) bool { return h.Attempts > 1 }) {
			t.Errorf("%v after %v, or some host was asked twice", result.Ending, result.Elapsed)
		}
	})
}
