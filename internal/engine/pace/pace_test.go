package pace_test

import (
	"context"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine/pace"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

func answer(right bool) verdict.Attempt {
	return verdict.Attempt{Findings: []verdict.Finding{verdict.Judge("value", right, "new", "old")}}
}

// retry makes attempts at the default pace until one passes or five minutes are over, and returns the last.
func retry(probe engine.Probe) (last verdict.Attempt, attempts int) {
	for end := time.Now().Add(5 * time.Minute); time.Now().Before(end); time.Sleep(max(200*time.Millisecond, last.Pause)) {
		ctx, cancel := context.WithTimeout(context.Background(), engine.DefaultAttemptTimeout)
		last = probe(ctx, engine.Site{})
		cancel()
		if attempts++; last.Passed() {
			break
		}
	}
	return last, attempts
}

// confirmed retries a probe that is given the number of each question, from 1.
func confirmed(ask func(question int) verdict.Attempt) (last verdict.Attempt, attempts, questions int) {
	last, attempts = retry(pace.Confirm(func(context.Context, engine.Site) verdict.Attempt {
		questions++
		return ask(questions)
	}, pace.Repeats))
	return last, attempts, questions
}

func TestAPoolWithAWrongServerIsNotFishedIn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for size := 2; size <= pace.Repeats; size++ {
			last, _, _ := confirmed(func(question int) verdict.Attempt { return answer(question%size != 1) })
			if last.Passed() || !strings.Contains(last.Findings[0].Hint, "keeps changing") {
				t.Errorf("one wrong server of %d in rotation: %+v", size, last)
			}
		}
		random := rand.New(rand.NewPCG(1, 2))
		for run := range 50 {
			if last, _, _ := confirmed(func(question int) verdict.Attempt { return answer(question > 1 && random.IntN(2) == 0) }); last.Passed() {
				t.Errorf("run %d passed on a server picked at random", run)
			}
		}
	})
}

func TestAnAnswerThatStaysRightPasses(t *testing.T) {
	for name, c := range map[string]struct {
		ask                 func(int) verdict.Attempt
		attempts, questions int
	}{
		"at first sight":    {func(int) verdict.Attempt { return answer(true) }, 1, 1},
		"after a wrong one": {func(question int) verdict.Attempt { return answer(question > 3) }, 4, 13},
		"after a relapse":   {func(question int) verdict.Attempt { return answer(question != 1 && question != 3) }, 3, 23},
		"after a refused connection": {func(question int) verdict.Attempt {
			if question == 1 {
				return transport.DialFailure(transport.ErrRefused)
			}
			return answer(true)
		}, 2, 2},
		"to a slow question": {func(question int) verdict.Attempt {
			time.Sleep(8 * time.Second)
			return answer(question > 1)
		}, 5, 5},
	} {
		synctest.Test(t, func(t *testing.T) {
			if last, attempts, questions := confirmed(c.ask); !last.Passed() || attempts != c.attempts || questions != c.questions {
				t.Errorf("%s: %d attempts, %d questions, and then %+v", name, attempts, questions, last)
			}
		})
	}
}

func TestBackoff(t *testing.T) {
	for connectedInVain, within := range map[bool][2]int{true: {20, 30}, false: {1500, 1500}} {
		synctest.Test(t, func(t *testing.T) {
			var backoff pace.Backoff
			first := true
			_, attempts := retry(func(context.Context, engine.Site) verdict.Attempt {
				attempt := answer(false)
				backoff.Apply(&attempt, connectedInVain && first)
				first = false
				return attempt
			})
			pass := answer(true)
			if backoff.Apply(&pass, false); attempts < within[0] || attempts > within[1] || pass.Pause != 0 {
				t.Errorf("connected in vain: %v; %d attempts, and a pause of %s after a pass", connectedInVain, attempts, pass.Pause)
			}
		})
	}
}
