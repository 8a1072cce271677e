package shellscript

import (
	"fmt"
	"maps"
	"slices"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/shell"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// The events that a script notes of a site.
const (
	eventBegin  = "begin"
	eventExcuse = "excuse" // The status that follows is no failure, or was noted elsewhere.
	eventEnd    = "end"
)

// BashHint advises on a script that only bash understands.
const BashHint = `The command is run by /bin/sh. For bash, set interpreter = ["bash", "-e", "-o", "pipefail", "-c"].`

// brokenPipe is the status of a command that SIGPIPE ended.
const brokenPipe = 141

// role is what a site is, which decides the statuses that are failures.
type role uint8

const (
	topLevel     role = iota // It only tells how far the script has come.
	unguarded                // A command that runs while the shell ignores -e.
	writer                   // Before |.
	substitution             // In $(...).
	background               // Before &, or in <(...).
	beforeAnd
	retried     // Before "&& break" in a loop. Only the last try counts.
	asked       // Before &&, where "no" is an answer.
	negated     // After !, where the shell would pass over the result.
	negatedSeen // After !, where the result counts.
	bashOnly    // [[ ]] or (( )), which other shells look for as a program.
	redirection // It begins before its files are opened, and ends after.
)

type site struct {
	role           role
	line, lastLine uint
	question       question // The zero value if the command is none.
	judged         bool     // The script examines the output, so a question's "no" is no failure.
	diesByPipe     bool     // SIGPIPE alone shows that its reader stopped it.
	mustNotConnect bool     // It runs a network client, which the script wants to fail.
}

// judge returns the finding of a status that is a failure.
func (s site) judge(status int) (_ verdict.Finding, failed bool) {
	const mayFail = " If it may fail, write "
	finding := verdict.Finding{Subject: fmt.Sprint("line ", s.line), Outcome: verdict.Fails}
	fails := func(what, hint string) (verdict.Finding, bool) {
		finding.Reason, finding.Hint = fmt.Sprintf("%s failed with exit code %d", what, status), hint
		return finding, status != 0 && (!s.judged || !s.question.answersNo(status))
	}
	if status == brokenPipe && s.diesByPipe {
		return finding, false
	}
	switch s.role {
	case unguarded:
		return fails("a command", "Every command must succeed."+mayFail+"COMMAND || true.")
	case writer:
		return fails("a command before |", "Every command of a pipeline must succeed."+mayFail+"{ COMMAND || true; } | ...")
	case substitution:
		return fails("a command in $(...)", "A command whose output is used must succeed."+mayFail+"$(COMMAND || true).")
	case background:
		finding, failed = fails("a command in the background", "A command that is waited for must succeed."+mayFail+"{ COMMAND || true; } &.")
		return finding, failed && status <= 128 // It was not stopped by a signal.
	case beforeAnd:
		return fails("a command before &&", "A command before && must succeed. If it is only a condition, write if CONDITION; then ...; fi.")
	case retried:
		return fails("the last try of a loop", "The loop ended without a success. If it may, write if COMMAND; then break; fi.")
	case bashOnly:
		finding.Outcome, finding.Reason, finding.Hint = verdict.CannotTell, "the shell does not know [[ or ((", BashHint
		return finding, status == shell.NotFound
	case redirection:
		finding.Outcome, finding.Reason = verdict.CannotTell, "a file after < or > could not be opened"
		return finding, true
	case negated, negatedSeen, asked:
		if status == 0 {
			finding.Reason = "the command after ! succeeded"
			return finding, s.role == negated
		}
		finding.Outcome, finding.Reason = verdict.CannotTell, fmt.Sprintf(`exit code %d is an error, not a "no"`, status)
		finding.Hint = "The program was not found or could not do its work, so its failure proves nothing."
		return finding, s.question.isError(status)
	default:
		return finding, false
	}
}

// Log is what one run of a script has noted. Read it once the command has ended.
type Log struct {
	sites   []site
	reached *site
	states  map[int]siteState

	// Connected is set if a network client succeeded where the script wants it to fail, as in "! nc -z db 5432".
	Connected bool
	// NeedsBash is set if the shell lacks something that the script has used, so no retry can help.
	NeedsBash bool
}

type siteState struct {
	excused bool
	failure *verdict.Finding
	final   bool // No later try can mend the failure, since its loop has ended.
	open    int  // Of a redirection: how often it has begun, and not ended.
}

func (l *Log) note(text string) {
	var event string
	var id, status int
	if _, err := fmt.Sscan(text, &event, &id, &status); err != nil || id < 0 || id >= len(l.sites) {
		return
	}
	site, state := &l.sites[id], l.states[id]
	switch {
	case site.role == topLevel:
		l.reached = site
		return
	case site.role == redirection && event == eventBegin:
		state.open++
	case site.role == redirection:
		state.open--
	case event != eventEnd:
		state.excused, state.final = event == eventExcuse, state.failure != nil
	case !state.excused:
		l.Connected = l.Connected || site.mustNotConnect && status == 0
		if finding, failed := site.judge(status); failed {
			state.failure, l.NeedsBash = &finding, l.NeedsBash || site.role == bashOnly
		} else if site.role == retried && !state.final {
			state.failure = nil
		}
	}
	l.states[id] = state
}

// Failures returns the failures that the shell passed over, in the order of the script.
func (l *Log) Failures() (findings []verdict.Finding) {
	for _, id := range slices.Sorted(maps.Keys(l.states)) {
		failure := l.states[id].failure
		if l.states[id].open > 0 {
			finding, _ := l.sites[id].judge(0)
			failure = &finding
		}
		if failure != nil && !slices.Contains(findings, *failure) {
			findings = append(findings, *failure)
		}
	}
	return findings
}

// Place says where the script stopped, as in " at line 3". It is empty for a script of one command.
func (l *Log) Place() string {
	switch {
	case l.reached == nil:
		return ""
	case l.reached.lastLine > l.reached.line:
		return fmt.Sprintf(" in lines %d to %d", l.reached.line, l.reached.lastLine)
	}
	return fmt.Sprint(" at line ", l.reached.line)
}
