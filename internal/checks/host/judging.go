package host

import (
	"cmp"
	"errors"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/checks/host/facts"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// factBlock is a block of validate_host that has put its questions to a query.
type factBlock struct {
	subject string
	judge   func(judging) // Adds at least one finding.
}

// judging adds the findings about one block, or one of its properties, on one host.
type judging struct {
	subject string
	answers *facts.Answers
	attempt *verdict.Attempt // The block's own.
	absence *bool            // Nil for a property.
	memory  *any             // See remembered.
}

func (in judging) about(property string) judging {
	in.subject += " " + property
	in.absence = nil
	return in
}

// absent says that the host has shown the block's thing not to be there. The block
// is still judged, and if_present then skips it. Said of a property, it does nothing.
func (in judging) absent() {
	if in.absence != nil {
		*in.absence = true
	}
}

// remembered returns what this block keeps of this host between the attempts of a
// run. It starts as the zero value. A block must always ask for the same type.
func remembered[T any](in judging) *T {
	if *in.memory == nil {
		*in.memory = new(T)
	}
	return (*in.memory).(*T) //nolint:forcetypeassert // It was stored above.
}

// judge adds a finding, and returns holds.
func (in judging) judge(holds bool, want, got string) bool {
	return in.advise(holds, want, got, "")
}

// advise is judge with a hint for when the assertion does not hold.
func (in judging) advise(holds bool, want, got, hint string) bool {
	finding := verdict.Judge(in.subject, holds, want, got)
	if !holds {
		finding.Hint = hint
	}
	in.attempt.Add(finding)
	return holds
}

// told adds a finding if err is not nil, and reports whether it is nil.
func (in judging) told(err error) bool {
	if err != nil {
		in.attempt.Add(verdict.Undecided(in.subject, err))
	}
	return err == nil
}

// learn returns a fact, or adds that it could not be told.
func learn[T any](in judging, fact facts.Fact[T]) (value T, known bool) {
	value, err := fact(in.answers)
	return value, in.told(err)
}

// find judges whether something exists, and reports whether there is more to
// judge: it does, and should. What is missing is [judging.absent].
func find[T any](in judging, fact facts.Fact[T], want bool) (value T, found bool) {
	value, err := fact(in.answers)
	if errors.Is(err, facts.ErrMissing) {
		in.absent()
		in.judge(!want, "present", "absent")
		return value, false
	}
	return value, in.told(err) && in.judge(want, "absent", "present")
}

// state judges a state that may be neither yes nor no. The words say what is wanted.
func (in judging) state(state facts.State, want bool, yes, no string) bool {
	if !in.told(state.Err) {
		return false
	}
	if want {
		return in.judge(state.Yes, yes, state.Text)
	}
	return in.judge(state.No, no, state.Text)
}

// text judges a property if it is asserted.
func (in judging) text(want args.Arg[string], got string) {
	if want.Given() {
		in.about(want.Name()).equal(want.Value, got, false)
	}
}

// equal judges a text, and quotes neither side if they are secret.
func (in judging) equal(want, got string, secret bool) {
	if secret {
		in.judge(want == got, "", "")
	} else {
		in.judge(want == got, verdict.Quote(want), verdict.Quote(got))
	}
}

// number judges a property if it is asserted.
func (in judging) number(want args.Arg[int], got int64) {
	if want.Given() {
		in.about(want.Name()).judge(int64(want.Value) == got, strconv.Itoa(want.Value), strconv.FormatInt(got, 10))
	}
}

// between judges those bounds that are asserted.
func (in judging) between(least, most args.Arg[int], got int) {
	if least.Given() {
		in.judge(got >= least.Value, "at least "+strconv.Itoa(least.Value), strconv.Itoa(got))
	}
	if most.Given() {
		in.judge(got <= most.Value, "at most "+strconv.Itoa(most.Value), strconv.Itoa(got))
	}
}

// listed writes texts as a value for Got.
func listed(texts []string) string { return cmp.Or(strings.Join(texts, ", "), "none") }

// named is the subject of a block.
func named(block, name string) string { return block + " " + quoteIfOdd(name) }

func quoteIfOdd(name string) string {
	if strings.ContainsAny(name, " \"\n") {
		return verdict.Quote(name)
	}
	return name
}

// isFalse reports whether the user set an argument to false.
func isFalse(arg args.Arg[bool]) bool { return arg.Given() && !arg.Value }

// needPresence rejects assertions on something that is wanted absent.
func needPresence(presence args.Arg[bool], assertions ...args.Presence) {
	if isFalse(presence) {
		args.Forbid("with "+presence.Name()+" = false", assertions...)
	}
}

func needOrder(least, most args.Arg[int]) {
	if least.Given() && most.Given() && least.Value > most.Value {
		most.Reject("is less than " + least.Name() + ", so the check could never pass.")
	}
}

// maxHostPath is Linux's limit, less room for what gathering puts before a path.
const maxHostPath = 4000

// readHostPath reads the path of a block. Spaces in it are its own, but not the
// line end that file() or a heredoc leaves.
func readHostPath(b *args.Block, what string) args.Arg[string] {
	return args.Parse(b.String("path", what+hostPathDoc).Required(), parseHostPath)
}

const hostPathDoc = " It is absolute, or begins with `~/` for the home of the user that the check runs as. Wildcards are not expanded."

func parseHostPath(path string) (string, error) {
	path = strings.TrimRight(path, "\r\n")
	switch {
	case path != "~" && !strings.HasPrefix(path, "/") && !strings.HasPrefix(path, "~/"):
		return "", errors.New("must begin with / or ~/")
	case len(path) > maxHostPath:
		return "", errors.New("is longer than 4,000 bytes")
	}
	return cmp.Or(strings.TrimRight(path, "/"), "/"), args.HasNoNUL(path)
}

var wildcard = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[*?]|\[[^/]+\]|\{[^/]*,[^/]*\}`) })

// isPattern reports whether a shell would expand a path.
func isPattern(path string) bool { return wildcard().MatchString(path) }

// needLiteral rejects a path that looks like a pattern in a claim that it is absent,
// which would always hold. A file that is wanted present may have any name.
func needLiteral(path args.Arg[string], presence args.Arg[bool]) {
	if path.Given() && isFalse(presence) && isPattern(path.Value) {
		path.Reject("looks like a pattern, but wildcards are not expanded here, so " + presence.Name() + " = false would always pass. " +
			"For files, use a files block with paths and max_count = 0.")
	}
}

// maxHostName is the longest name of a unit, file or account.
const maxHostName = 255

// nameRule returns a check that a name fits a pattern. Nothing can have any other
// name, so a claim that it is absent would always hold.
func nameRule(pattern, problem string) func(string) error {
	compiled := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?:` + pattern + `)$`) })
	return func(name string) error {
		if len(name) > maxHostName || !compiled().MatchString(name) {
			return errors.New(problem)
		}
		return nil
	}
}

// readWords reads a list of names, less the white space around each.
func readWords(b *args.Block, name, doc string, valid func(string) error) args.Arg[[]string] {
	return args.ParseEach(b.Strings(name, doc), func(word string) (string, error) {
		word = strings.TrimSpace(word)
		return word, valid(word)
	})
}
