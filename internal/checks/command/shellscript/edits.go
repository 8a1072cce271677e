package shellscript

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// edit puts text at an offset of the script, in place of drop bytes.
type edit struct {
	at, drop uint
	text     string
}

// span is a part of the script, by its offsets.
type span struct{ from, to uint }

// spanOf returns a statement without its !, its terminator, and the bodies of its here-documents.
func spanOf(statement *syntax.Stmt) span {
	s := span{from: ^uint(0)}
	switch command := statement.Cmd.(type) {
	case nil:
	case *syntax.BinaryCmd:
		s = span{spanOf(command.X).from, spanOf(command.Y).to}
		if command.X.Negated {
			s.from = command.X.Pos().Offset()
		}
	case *syntax.FuncDecl:
		s = span{command.Pos().Offset(), spanOf(command.Body).to}
	default:
		s = span{command.Pos().Offset(), command.End().Offset()}
		if timed, ok := command.(*syntax.TimeClause); ok && timed.Stmt != nil {
			s.to = spanOf(timed.Stmt).to
		}
	}
	for _, redirect := range statement.Redirs {
		s = span{min(s.from, redirect.Pos().Offset()), max(s.to, redirect.Word.End().Offset())}
	}
	return s
}

func (r *rewriter) insert(at uint, text string) { r.edits = append(r.edits, edit{at: at, text: text}) }

// surround adds before at once, and after when the function that it returns is called. Edits
// at one offset keep their order, so calls must nest as the text does.
func (r *rewriter) surround(s span, before, after string) (finish func()) {
	r.insert(s.from, " "+before)
	return func() { r.insert(s.to, after) }
}

// noteEnd has a statement's status noted, if the shell goes on after it.
func (r *rewriter) noteEnd(statement *syntax.Stmt, id int) (finish func()) {
	return r.surround(spanOf(statement), "{ ", "; "+note(eventEnd, id)+"; }")
}

// inSubshell has code run when a part of the script ends, however it does. The part has a
// subshell of its own, where it may exec or set traps.
func (r *rewriter) inSubshell(s span, first, atEnd string) (finish func()) {
	return r.surround(s, fmt.Sprintf("( %s; ( ", unseen(fmt.Sprintf("trap '%s' EXIT%s", atEnd, first))), " ) )")
}

// unseen returns code that "set -x" does not show, and whose status -e ignores.
func unseen(code string) string { return "{ " + code + "; } 2>/dev/null && :" }

func note(event string, id int) string { return unseen(fmt.Sprint("_validate_note ", event, " ", id)) }

func (r *rewriter) apply() string {
	slices.SortStableFunc(r.edits, func(a, b edit) int { return cmp.Compare(a.at, b.at) })
	var out strings.Builder
	var done uint
	for _, e := range r.edits {
		at := min(max(e.at, done), uint(len(r.text)))
		out.WriteString(r.text[done:at] + e.text)
		done = at + e.drop
	}
	return out.String() + r.text[done:]
}
