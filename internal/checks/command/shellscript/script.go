// Package shellscript finds the failures that "sh -e" passes over: before | or &&, after !,
// inside $(...), and so on.
//
// A script is rewritten so that each such place, a site, tells the provider how its command
// ended. Text is only added within lines, and the script runs, prints and exits as it would
// have. A [Log] then decides which of those endings were failures.
package shellscript

import (
	_ "embed"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/shell"
)

// functions travel in the environment, where "ps | grep" and "pgrep -f" do not find their words.
//
//go:embed notes.sh
var functions string

// Script is a script for /bin/sh, rewritten. It is safe for concurrent use.
type Script struct {
	Text  string // What the shell is given.
	Dials bool   // It ends by running a network client.
	sites []site
	// rewritten is unset if the shell would lose no failure, and Text is the user's own.
	rewritten bool
}

// SyntaxError is a fault in a script. Its Detail may quote the script.
type SyntaxError struct {
	Line   uint
	Detail string
}

func (e *SyntaxError) Error() string { return fmt.Sprintf("has a syntax error at line %d", e.Line) }

var errNotRewritten = errors.New("is written in a way that would let failures in it go unnoticed. " +
	`To run it as it is, set interpreter = ["sh", "-e", "-c"], or put it in a file`)

// New rewrites a script. An error continues the argument's name.
func New(text string) (*Script, error) {
	file, err := parse(text)
	if err != nil {
		return nil, err
	}
	if spaced := spaceNegations(text, file); spaced != text {
		return New(spaced)
	}
	r := newRewriter(text, file)
	r.script(file.Stmts)
	endsByDialling := len(file.Stmts) > 0 && dials(r.last(file.Stmts[len(file.Stmts)-1]))
	if len(r.edits) == 0 {
		return &Script{Text: text, Dials: endsByDialling}, nil
	}
	fd, found := unusedDescriptor(text)
	rewritten := fmt.Sprintf(`exec %[1]d>&2; _validate_fd=%[1]d; eval "$_validate_functions"; %s`, fd, r.apply())
	if _, err := parse(rewritten); err != nil || !found {
		return nil, errNotRewritten
	}
	return &Script{Text: rewritten, Dials: endsByDialling, sites: r.sites, rewritten: true}, nil
}

// parse prefers bash's reading, since /bin/sh may be bash, and [[ a && b ]] is then no list.
func parse(text string) (*syntax.File, error) {
	file, err := syntax.NewParser(syntax.Variant(syntax.LangBash)).Parse(strings.NewReader(text), "")
	if err != nil {
		if plain, err := syntax.NewParser(syntax.Variant(syntax.LangPOSIX)).Parse(strings.NewReader(text), ""); err == nil {
			return plain, nil
		}
	}
	if fault, ok := errors.AsType[syntax.ParseError](err); ok {
		return nil, &SyntaxError{Line: fault.Pos.Line(), Detail: fault.Text}
	}
	if fault, ok := errors.AsType[syntax.LangError](err); ok {
		return nil, &SyntaxError{Line: fault.Pos.Line(), Detail: fault.Feature + " cannot be used in sh"}
	}
	return file, err
}

// spaceNegations writes !(command) as ! (command). The parser takes the first for one of bash's patterns.
func spaceNegations(text string, file *syntax.File) string {
	r := rewriter{text: text}
	syntax.Walk(file, func(node syntax.Node) bool {
		if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 0 && strings.HasPrefix(text[call.Pos().Offset():], "!(") {
			r.insert(call.Pos().Offset()+1, " ")
		}
		return true
	})
	return r.apply()
}

// unusedDescriptor finds one for the notes, which must arrive however the script redirects its output.
func unusedDescriptor(text string) (fd int, found bool) {
	for _, fd := range []int{7, 8, 6, 5, 9, 4} {
		if !regexp.MustCompile(fmt.Sprintf(`\b%[1]d[<>]|[<>]& *%[1]d\b`, fd)).MatchString(text) {
			return fd, true
		}
	}
	return 0, false
}

// Watch returns a command that runs the script in place of its own, and the log that it will fill.
func (s *Script) Watch(command shell.Command) (shell.Command, *Log) {
	log := &Log{sites: s.sites, states: map[int]siteState{}}
	command.Argv = []string{"/bin/sh", "-e", "-c", s.Text}
	if s.rewritten {
		env := map[string]string{"_validate_functions": functions}
		maps.Copy(env, command.Env)
		command.Env, command.Notes = env, log.note
	}
	return command, log
}
