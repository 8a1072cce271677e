package shellscript

import (
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// rewriter finds a script's sites, and collects the edits that make them report.
type rewriter struct {
	text      string
	functions map[string]*syntax.Stmt
	// waitsForAll is set if the script waits for its jobs in the way that drops their statuses.
	waitsForAll bool

	sites []site
	edits []edit
}

func newRewriter(text string, file *syntax.File) *rewriter {
	r := &rewriter{text: text, functions: map[string]*syntax.Stmt{}}
	syntax.Walk(file, func(node syntax.Node) bool {
		if function, ok := node.(*syntax.FuncDecl); ok {
			r.functions[function.Name.Value] = function.Body
		}
		return true
	})
	// Watching a job puts a subshell around it, which $! would then name.
	r.waitsForAll = !uses(file, "!") && !contains(file, func(s *syntax.Stmt) bool { return runs(s, "jobs") }) &&
		contains(file, func(s *syntax.Stmt) bool { return slices.Equal(words(s), []string{"wait"}) })
	return r
}

// scope is what surrounds a statement.
type scope struct {
	handled   bool // By if, while or ||: no failure in it counts.
	tolerated bool // By a || that is no assertion: only errors after ! count.
	seen      bool // Its status becomes that of something which is judged.
	unguarded bool // The shell may be ignoring -e.
	judged    bool // The script examines its output.
	captured  bool // Its output is data.
	inverted  bool // Its failure is what is wanted.
	detached  bool // It runs in the background.
	loop      *loop
}

type loop struct {
	sleeps bool
	tries  []int // Its sites with the role retried.
}

func (s scope) counts() bool { return !s.handled && !s.tolerated }

// loses reports whether the shell would pass over a status that counts.
func (s scope) loses() bool { return s.counts() && !s.seen }

// passingOn is the scope of a statement whose status is looked at, while the shell ignores -e.
func (s scope) passingOn() scope {
	s.seen, s.unguarded = true, true
	return s
}

func (r *rewriter) site(role role, statement *syntax.Stmt, in scope) int {
	last := r.last(statement)
	printsCount := runsGrep(last) && hasOption(last, "c") && (role == writer || role == substitution)
	r.sites = append(r.sites, site{
		role: role, line: statement.Pos().Line(), lastLine: statement.End().Line(),
		question: r.question(statement), judged: in.judged || printsCount || in.captured && runs(last, "expr"),
		diesByPipe:     role == unguarded || role == beforeAnd, // They may be part of a writer, which is judged as a whole.
		mustNotConnect: (role == negated || role == negatedSeen) && dials(last),
	})
	return len(r.sites) - 1
}

func (r *rewriter) script(statements []*syntax.Stmt) {
	// Any command in between would change bash's PIPESTATUS and $_.
	if len(statements) > 1 && statements[0].Pos().Line() < statements[len(statements)-1].Pos().Line() {
		for _, statement := range statements {
			if !uses(statement, "PIPESTATUS") && !uses(statement, "_") {
				r.insert(statement.Pos().Offset(), note(eventBegin, r.site(topLevel, statement, scope{}))+"; ")
			}
		}
	}
	r.list(statements, scope{seen: true})
}

func (r *rewriter) list(statements []*syntax.Stmt, in scope) {
	for i, statement := range statements {
		own := in
		if i < len(statements)-1 {
			next := statements[i+1]
			own.seen, own.inverted = readsStatus(next), false
			own.handled = in.handled || uses(next, "PIPESTATUS")
		}
		if statement.Background {
			r.job(statement, own)
		} else {
			r.statement(statement, own)
		}
	}
}

func (r *rewriter) job(statement *syntax.Stmt, in scope) {
	if !r.waitsForAll || !in.counts() {
		r.statement(statement, scope{handled: true, detached: true})
		return
	}
	whole := span{statement.Pos().Offset(), spanOf(statement).to}
	r.subshell(whole, []*syntax.Stmt{statement}, r.site(background, statement, in), "", in, func(in scope) { r.statement(statement, in) })
}

// subshell watches statements that run in a process of their own. If they are more than one
// command, each is watched by itself, since the last status may be that of a mere condition.
func (r *rewriter) subshell(s span, body []*syntax.Stmt, id int, atEnd string, in scope, rewrite func(scope)) {
	last := body[len(body)-1]
	in = in.passingOn() // BusyBox ignores -e in $(...).
	in.seen, in.inverted, in.loop = isCommand(last) && !last.Negated, false, nil
	defer r.inSubshell(s, fmt.Sprint("; _validate_note ", eventBegin, " ", id), atEnd+note(eventEnd, id))()
	rewrite(in)
	if !in.seen && !last.Background {
		r.insert(spanOf(last).to, "; "+note(eventExcuse, id))
	}
}

// isCommand reports whether -e applies to a statement's own status.
func isCommand(statement *syntax.Stmt) bool {
	switch command := statement.Cmd.(type) {
	case *syntax.BinaryCmd:
		return isPipe(command)
	case *syntax.Block, *syntax.IfClause, *syntax.CaseClause, *syntax.ForClause, *syntax.WhileClause, *syntax.FuncDecl:
		return false
	}
	return true
}

func isPipe(command *syntax.BinaryCmd) bool {
	return command.Op == syntax.Pipe || command.Op == syntax.PipeAll
}

func (r *rewriter) statement(statement *syntax.Stmt, in scope) {
	switch {
	case statement.Negated && !in.handled:
		role := negatedSeen
		if in.loses() {
			role = negated
		}
		defer r.noteEnd(statement, r.site(role, statement, in))()
		in = in.passingOn()
		in.inverted = true
	case in.loses() && in.unguarded && isCommand(statement) && canFail(statement):
		defer r.noteEnd(statement, r.site(unguarded, statement, in))()
		in.seen = true
	}
	finish := func() {}
	switch {
	case is[*syntax.TestClause](statement.Cmd) || is[*syntax.ArithmCmd](statement.Cmd):
		defer r.noteEnd(statement, r.site(bashOnly, statement, in))()
	case in.counts() && r.losesRedirection(statement, in):
		id := r.site(redirection, statement, in)
		defer r.surround(spanOf(statement), "{ "+note(eventBegin, id)+"; ", "; }")()
		finish = r.surround(span{statement.Cmd.Pos().Offset(), statement.Cmd.End().Offset()}, "{ "+note(eventEnd, id)+"; ", "; }")
	case !in.counts() && r.mayCallFunction(statement, in):
		defer r.surround(spanOf(statement), "{ "+unseen("_validate_handle 1")+"; ", "; "+unseen("_validate_handle -1")+"; }")()
	case runs(statement, "set") && slices.ContainsFunc(words(statement), turnsErrexit):
		defer r.surround(spanOf(statement), "{ ", "; "+unseen("_validate_flags=$-")+"; }")()
	}
	r.command(statement, in)
	finish()
	r.redirections(statement, in)
}

// mayCallFunction leaves out a job that is named by a variable, since $! must stay that program's.
func (r *rewriter) mayCallFunction(statement *syntax.Stmt, in scope) bool {
	words := words(statement)
	return len(words) > 0 && len(r.functions) > 0 && (r.functions[words[0]] != nil || !in.detached && (words[0] == "" || words[0] == "eval"))
}

func canFail(statement *syntax.Stmt) bool {
	return len(statement.Redirs) > 0 && !runs(statement, "exec") ||
		!setsFlag(statement) && !runs(statement, "echo", "printf", ":", "true", "local", "export", "set", "exit", "return", "break", "continue")
}

// losesRedirection reports whether a file that cannot be opened would go unnoticed. Some shells
// go on after a loop whose input is missing, and some give it the status of grep's "no".
func (r *rewriter) losesRedirection(statement *syntax.Stmt, in scope) bool {
	opens := slices.ContainsFunc(statement.Redirs, func(redirect *syntax.Redirect) bool {
		return slices.Contains([]syntax.RedirOperator{syntax.RdrIn, syntax.RdrOut, syntax.AppOut, syntax.ClbOut}, redirect.Op) &&
			redirect.Word.Lit() != "/dev/null"
	})
	if !opens || statement.Cmd == nil || statement.Redirs[0].Pos().Offset() < statement.Cmd.End().Offset() {
		return false
	}
	return !isCommand(statement) || (in.inverted || in.judged || in.captured) && r.asks(&syntax.Stmt{Cmd: statement.Cmd})
}

// redirections writes bash's &> as other shells understand it. They would run the command in
// the background, and lose its status.
func (r *rewriter) redirections(statement *syntax.Stmt, in scope) {
	for _, redirect := range statement.Redirs {
		r.substitutions(redirect, nil, in)
		if redirect.Op == syntax.RdrAll || redirect.Op == syntax.AppAll {
			r.edits = append(r.edits, edit{at: redirect.OpPos.Offset(), drop: 1, text: " "})
			r.insert(redirect.Word.End().Offset(), " 2>&1")
		}
	}
}

func (r *rewriter) command(statement *syntax.Stmt, in scope) {
	condition := scope{handled: true}
	switch command := statement.Cmd.(type) {
	case nil:
	case *syntax.Block:
		r.list(command.Stmts, in)
	case *syntax.Subshell:
		in.seen = true
		r.list(command.Stmts, in)
	case *syntax.IfClause:
		for clause := command; clause != nil; clause = clause.Else {
			r.list(clause.Cond, condition)
			r.list(clause.Then, in)
		}
	case *syntax.WhileClause:
		r.list(command.Cond, condition)
		r.loop(command, command.Do, in)
	case *syntax.ForClause:
		r.substitutions(command.Loop, nil, in)
		r.loop(command, command.Do, in)
	case *syntax.CaseClause:
		examined := in
		examined.judged = true
		r.substitutions(command.Word, nil, examined)
		for _, item := range command.Items {
			r.list(item.Stmts, in)
		}
	case *syntax.FuncDecl:
		r.statement(command.Body, scope{}.passingOn())
	case *syntax.BinaryCmd:
		switch command.Op {
		case syntax.AndStmt:
			r.and(operands(statement, func(c *syntax.BinaryCmd) bool { return c.Op == syntax.AndStmt }), in)
		case syntax.OrStmt:
			r.or(command, in)
		default:
			r.pipeline(operands(statement, isPipe), spanOf(statement).from, in)
		}
	case *syntax.TimeClause: // In dash it is a program, which only a simple command can follow.
		if command.Stmt != nil {
			r.pipeline(operands(command.Stmt, isPipe), spanOf(statement).from, in)
		}
	default:
		r.simple(statement, in)
	}
}

func (r *rewriter) loop(whole syntax.Node, body []*syntax.Stmt, in scope) {
	in.seen, in.inverted = false, false
	in.loop = &loop{sleeps: contains(whole, func(s *syntax.Stmt) bool { return runs(s, "sleep") })}
	r.list(body, in)
	for _, id := range in.loop.tries {
		r.surround(span{whole.Pos().Offset(), whole.End().Offset()}, "{ "+note(eventBegin, id)+"; ", "; }")()
	}
}

func operands(statement *syntax.Stmt, joins func(*syntax.BinaryCmd) bool) []*syntax.Stmt {
	if command, ok := statement.Cmd.(*syntax.BinaryCmd); ok && joins(command) {
		return append(operands(command.X, joins), operands(command.Y, joins)...)
	}
	return []*syntax.Stmt{statement}
}

func (r *rewriter) simple(statement *syntax.Stmt, in scope) {
	// An assignment has the status of its last substitution.
	var passedOn *syntax.CmdSubst
	if is[*syntax.CallExpr](statement.Cmd) && len(words(statement)) == 0 {
		eachSubstitution(statement.Cmd, func(node syntax.Node) { passedOn, _ = node.(*syntax.CmdSubst) })
	}
	in.judged = runs(statement, "test", "[")
	// dash takes [ a == b ] for an error, which "if" would take for a "no".
	if call, ok := statement.Cmd.(*syntax.CallExpr); ok && in.judged {
		for i := 2; i < len(call.Args)-1; i++ {
			if call.Args[i].Lit() == "==" && call.Args[i+1].Lit() != "]" {
				r.edits = append(r.edits, edit{at: call.Args[i].Pos().Offset(), drop: 1})
			}
		}
	}
	r.substitutions(statement.Cmd, passedOn, in)
}

func turnsErrexit(word string) bool {
	return word == "errexit" || strings.IndexAny(word, "+-") == 0 && strings.Contains(word, "e")
}

// eachSubstitution visits those that are inside no other.
func eachSubstitution(root syntax.Node, visit func(syntax.Node)) {
	syntax.Walk(root, func(node syntax.Node) bool {
		if is[*syntax.CmdSubst](node) || is[*syntax.ProcSubst](node) {
			visit(node)
			return false
		}
		return true
	})
}

func (r *rewriter) substitutions(root syntax.Node, passedOn *syntax.CmdSubst, in scope) {
	in.captured = true
	eachSubstitution(root, func(node syntax.Node) {
		role, inside := substitution, span{node.Pos().Offset() + 2, node.End().Offset() - 1}
		var body []*syntax.Stmt
		escaped := false // The parser's offsets are not exact after an escape in backquotes.
		switch node := node.(type) {
		case *syntax.ProcSubst:
			role, body = background, node.Stmts
		case *syntax.CmdSubst:
			if body = node.Stmts; node.Backquotes {
				inside.from--
				escaped = strings.Contains(r.text[inside.from:inside.to], `\`+"`")
			}
		}
		switch {
		case len(body) == 0 || body[0].Cmd == nil || runs(body[0], "jobs", "trap"): // A further subshell would change these.
		case node != passedOn && in.counts() && escaped:
			r.subshell(inside, []*syntax.Stmt{{}}, r.site(role, body[len(body)-1], in), "", in, func(scope) {})
		case escaped:
		case node != passedOn && in.counts():
			r.subshell(inside, body, r.site(role, body[len(body)-1], in), "", in, func(in scope) { r.list(body, in) })
		default:
			r.list(body, in.passingOn())
		}
	})
}

func (r *rewriter) pipeline(members []*syntax.Stmt, from uint, in scope) {
	drain := "" // What the next member does for its writer.
	for i, member := range members {
		whole, own, readers := spanOf(member), in, members[i+1:]
		if i == 0 {
			whole.from = from
		}
		if len(readers) > 0 {
			own.captured = !runs(readers[0], "tee")
			own.judged = in.judged || in.inverted || slices.ContainsFunc(readers, func(s *syntax.Stmt) bool { return runsGrep(s) || runs(s, "wc") })
		}
		switch {
		case len(readers) > 0 && in.counts() && !runs(member, "jobs"):
			id := r.site(writer, member, own)
			r.subshell(whole, members[i:i+1], id, drain, own, func(in scope) { r.statement(member, in) })
			drain = unseen(fmt.Sprint("_validate_drain ", id)) + "; "
			if runs(member, "echo", "printf") { // Draining costs processes, and these are common in loops.
				r.sites[id].diesByPipe, drain = true, ""
			}
		case drain != "":
			finish := r.inSubshell(whole, "", drain)
			own.seen = true
			r.statement(member, own)
			finish()
			drain = ""
		default:
			own.seen = true
			r.statement(member, own)
		}
	}
}

// or takes "A || exit 1" as an assertion, whose handler a hidden failure of A would never reach.
func (r *rewriter) or(list *syntax.BinaryCmd, in scope) {
	left := in.passingOn()
	left.handled = in.handled || runs(list.Y, "true", ":")
	left.tolerated = in.tolerated || !r.givesUp(list.Y)
	r.statement(list.X, left)
	r.statement(list.Y, in)
}

func (r *rewriter) and(members []*syntax.Stmt, in scope) {
	conditions, action := members[:len(members)-1], members[len(members)-1]
	for _, condition := range conditions {
		own, finish := in.passingOn(), func() {}
		if role := r.roleBeforeAnd(condition, action, in); in.counts() && (!in.seen || in.inverted || role == asked) {
			id := r.site(role, condition, in)
			if condition.Negated {
				r.sites[id].question = question{}
			}
			finish = r.surround(span{condition.Pos().Offset(), spanOf(condition).to}, "{ ", "; "+note(eventEnd, id)+"; }")
			own.inverted = role == asked
			r.sites[id].mustNotConnect = !condition.Negated && r.givesUp(action) && dials(r.last(condition))
			if own.handled = role == retried; own.handled {
				in.loop.tries = append(in.loop.tries, id)
			}
		}
		r.statement(condition, own)
		finish()
	}
	r.statement(action, in)
}

// roleBeforeAnd tells "cd app && ./smoke.sh", where both must succeed, from "[ -f .env ] && . ./.env".
func (r *rewriter) roleBeforeAnd(condition, action *syntax.Stmt, in scope) role {
	last := r.last(action)
	leaves := runs(last, "break", "exit", "return")
	switch {
	case in.inverted, r.givesUp(action):
		return asked
	case leaves && in.loop != nil && (!r.asks(condition) || in.loop.sleeps):
		return retried
	case leaves, runs(last, "continue"), setsFlag(last):
		return asked
	case r.asks(condition) && (arranges(last) || in.captured && runs(last, "echo", "printf")):
		return asked
	}
	return beforeAnd
}
