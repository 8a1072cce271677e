package http

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// failedTime makes a request that failed the slowest.
const failedTime = time.Duration(math.MaxInt64)

// maxCauses are told apart in a message.
const maxCauses = 5

// tally counts the requests of a sample, and keeps one example of each outcome.
type tally struct {
	mu         sync.Mutex
	passed     int
	times      []time.Duration
	pass       outcome
	causes     []*outcome
	others     int // Failures beyond maxCauses.
	denied     bool
	final      bool
	retryAfter time.Duration
}

type outcome struct {
	cause   verdict.Finding
	count   int
	example verdict.Attempt
	secrets []string
}

func (t *tally) add(attempt verdict.Attempt, took time.Duration, secrets []string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if attempt.Passed() {
		t.passed, t.times, t.pass = t.passed+1, append(t.times, took), outcome{example: attempt, secrets: secrets}
		return
	}
	t.times = append(t.times, failedTime)
	t.denied, t.final, t.retryAfter = t.denied || attempt.Denied, t.final || attempt.Final, max(t.retryAfter, attempt.RetryAfter)
	cause := attempt.Findings[slices.IndexFunc(attempt.Findings, verdict.Finding.Blocks)]
	sameCause := func(o *outcome) bool {
		// Values that differ at every request are one cause, but statuses are told apart.
		return o.cause.Subject == cause.Subject && o.cause.Want == cause.Want && o.cause.Reason == cause.Reason &&
			(cause.Subject != "status" || o.cause.Got == cause.Got)
	}
	switch i := slices.IndexFunc(t.causes, sameCause); {
	case i >= 0:
		t.causes[i].count++
	case len(t.causes) < maxCauses:
		t.causes = append(t.causes, &outcome{cause: cause, count: 1, example: attempt, secrets: secrets})
	default:
		t.others++
	}
}

// shownSecrets returns those of the requests of which something may be shown.
func (t *tally) shownSecrets() []string {
	secrets := slices.Clone(t.pass.secrets)
	for _, failure := range t.causes {
		secrets = append(secrets, failure.secrets...)
	}
	return secrets
}

// percentile goes by the nearest rank, so it is always a time that was seen. The times must be sorted.
func (t *tally) percentile(p int) time.Duration {
	if len(t.times) == 0 {
		return failedTime
	}
	return t.times[(p*len(t.times)+99)/100-1]
}

func (t *tally) describe(p int) string {
	if took := t.percentile(p); took != failedTime {
		return roughly(took)
	}
	return "failed"
}

func (t *tally) judge(s sample) verdict.Attempt {
	slices.Sort(t.times)
	got := fmt.Sprintf("%d of %d", t.passed, len(t.times))
	var attempt verdict.Attempt
	if t.passed > 0 {
		got += fmt.Sprintf(" (p50 %s, p95 %s, p99 %s)", t.describe(50), t.describe(95), t.describe(99))
	}
	attempt.Add(verdict.Judge(sampleSubject, t.passed >= s.minPassing, fmt.Sprintf("%d of %d to pass", s.minPassing, s.requests), got))
	for _, p := range percentiles {
		if limit, given := s.limits[p]; given && t.passed > 0 {
			finding := verdict.Judge(fmt.Sprint("sample p", p), t.percentile(p) <= limit, "at most "+limit.String(), t.describe(p))
			if t.percentile(p) == failedTime {
				finding.Got = "too many failed requests"
				finding.Hint = fmt.Sprintf("A request that fails counts as the slowest, so p%d allows %d%% of them to fail, whatever "+
					"min_passing is.", p, 100-p)
			}
			if finding.Blocks() && attempt.Passed() { // The first that fails gives the whole picture.
				finding.Got += "; passed " + got
			}
			attempt.Add(finding)
		}
	}
	example := t.pass.example
	if !attempt.Passed() {
		attempt.Findings = slices.DeleteFunc(attempt.Findings, func(f verdict.Finding) bool { return !f.Blocks() })
		attempt.Denied, attempt.Final, attempt.RetryAfter = t.denied, t.final && t.passed == 0, t.retryAfter
		if t.passed == 0 { // The cause is then the news.
			attempt.Findings = append(t.failures(), attempt.Findings...)
		} else {
			attempt.Add(t.failures()...)
		}
		if example.Outputs = nil; len(t.causes) > 0 {
			example = t.causes[0].example
		}
	}
	attempt.Observed, attempt.Outputs = example.Observed, example.Outputs
	if median := t.percentile(50); median != failedTime {
		attempt.Observe("response_time_ms", args.IntValue(int(median.Milliseconds())))
	}
	return attempt
}

// failures returns a finding for each cause, the commonest first.
func (t *tally) failures() (findings []verdict.Finding) {
	slices.SortStableFunc(t.causes, func(a, b *outcome) int { return b.count - a.count })
	requests := func(count int) string {
		if count == 1 {
			return "1 request"
		}
		return fmt.Sprint(count, " requests")
	}
	for _, failure := range t.causes {
		finding := failure.cause
		finding.Subject = requests(failure.count) + ": " + finding.Subject
		findings = append(findings, finding)
	}
	if t.others > 0 {
		findings = append(findings, verdict.Failed(requests(t.others), errors.New("failed in other ways")))
	}
	return findings
}
