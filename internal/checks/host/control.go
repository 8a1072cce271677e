package host

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/checks/host/facts"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// control is what every block has besides its assertions.
type control struct {
	blockType string
	label     string
	ifPresent bool
	waiver    *waiver // Nil for none.
}

// waiver lets a block fail.
type waiver struct {
	reason  string
	lastDay time.Time // Zero if it never runs out.
}

const maxLabel = 300

func readControl(b *args.Block, blockType string) control {
	label := args.Parse(b.Word("label", "A name for this block in messages and reports, such as a control's id and title. "+
		"Blocks with the same label are reported together."), oneLine)
	ifPresent := b.Bool("if_present", "Skips this block on a host that is shown not to have the thing that it is about, such as the file or "+
		"the service. It has no effect on `system`, `listeners`, `connect`, `http` and `command`. "+
		"A check does not pass if all its blocks are skipped.").Default(false)
	waive := args.One(b, "waive", "Accepts a known failure. The block is still checked, but if it does not pass, "+
		"that is a warning, and a skipped case in JUnit.", readWaiver)
	return control{blockType: blockType, label: label.Value, ifPresent: ifPresent.Value, waiver: waive.Value}
}

func oneLine(text string) (string, error) {
	if len(text) > maxLabel {
		return "", errors.New("is longer than 300 bytes")
	}
	return facts.SingleSpaced(text), nil
}

func readWaiver(b *args.Block) *waiver {
	reason := b.Word("reason", "Why the failure is accepted. Messages and reports show it.").Required()
	until := args.Parse(b.Word("until", "The last day on which the waiver counts, in UTC, such as `\"2030-06-30\"`. "+
		"Without it, the waiver does not run out."), func(text string) (time.Time, error) {
		day, err := time.Parse(time.DateOnly, text)
		if err != nil || day.IsZero() {
			return day, errors.New(`must be a date in quotes, written as year-month-day, such as "2030-06-30"`)
		}
		return day, nil
	})
	return &waiver{reason: facts.SingleSpaced(reason.Value), lastDay: until.Value}
}

// mark puts the label and the waiver on a block's findings.
func (c control) mark(attempt verdict.Attempt, now time.Time) verdict.Attempt {
	for i := range attempt.Findings {
		attempt.Findings[i].Label = c.label
	}
	if c.waiver != nil {
		c.waiver.apply(&attempt, now)
	}
	return attempt
}

func (w *waiver) apply(attempt *verdict.Attempt, now time.Time) {
	text, day := w.reason, w.lastDay.Format(time.DateOnly)
	if !w.lastDay.IsZero() {
		text += ", until " + day
	}
	expired := !w.lastDay.IsZero() && !now.Before(w.lastDay.AddDate(0, 0, 1))
	for i := range attempt.Findings {
		switch finding := &attempt.Findings[i]; {
		case !finding.Blocks():
		case expired:
			finding.Hint = strings.TrimSpace("The waiver ran out after " + day + " for " + cmp.Or(finding.Label, finding.Subject) + ". " + finding.Hint)
		case attempt.Final && finding.Outcome == verdict.CannotTell:
			// Such as a refused sudo password, after which other blocks are not run.
		default:
			finding.Waiver = text
		}
	}
	if !slices.ContainsFunc(attempt.Findings, verdict.Finding.Blocks) {
		attempt.Final, attempt.Outputs = false, nil
	}
}

// namesItsLabel reports whether a finding is a command's, which has no other name.
func namesItsLabel(f verdict.Finding) bool {
	return strings.HasPrefix(f.Subject, named("command", f.Label))
}

// reportOrder guesses the order in which blocks were written. Terraform tells it only
// among the blocks of one type, so those sequences are kept, and merged by label.
func reportOrder(controls []control) []int {
	var sequences [][]int
	for i, c := range controls {
		if i == 0 || c.blockType != controls[i-1].blockType {
			sequences = append(sequences, nil)
		}
		sequences[len(sequences)-1] = append(sequences[len(sequences)-1], i)
	}
	order := make([]int, 0, len(controls))
	for len(sequences) > 0 {
		first := 0
		for i, sequence := range sequences {
			if compareLabels(controls[sequence[0]].label, controls[sequences[first][0]].label) < 0 {
				first = i
			}
		}
		order, sequences[first] = append(order, sequences[first][0]), sequences[first][1:]
		if len(sequences[first]) == 0 {
			sequences = slices.Delete(sequences, first, first+1)
		}
	}
	return order
}

// compareLabels orders runs of digits by their value, so that "5.2.9" is before "5.2.10".
func compareLabels(a, b string) int {
	for a != "" && b != "" {
		restA, restB := strings.TrimLeftFunc(a, unicode.IsDigit), strings.TrimLeftFunc(b, unicode.IsDigit)
		digitsA, digitsB := len(a)-len(restA), len(b)-len(restB)
		length := 1
		if digitsA > 0 && digitsB > 0 {
			if digitsA != digitsB {
				return cmp.Compare(digitsA, digitsB)
			}
			length = digitsA
		}
		if order := cmp.Compare(a[:length], b[:length]); order != 0 {
			return order
		}
		a, b = a[length:], b[length:]
	}
	return cmp.Compare(a, b)
}
