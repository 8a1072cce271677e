package shellscript

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/shell"
)

// question describes a program that says "no" with its exit code.
type question struct {
	no []int
	// exact is set if any other failure is an error.
	exact bool
}

func (q question) answersNo(status int) bool { return slices.Contains(q.no, status) }

func (q question) isError(status int) bool {
	return !q.answersNo(status) && (q.exact || status == shell.NotFound || status == shell.NotExecutable)
}

func questionIn(words []string) question {
	if len(words) == 0 {
		return question{}
	}
	has := func(some ...string) bool { return slices.ContainsFunc(words[1:], oneOf(some...)) }
	switch name := path.Base(words[0]); {
	case isGrep(name), oneOf("test", "[", "cmp", "diff", "pgrep", "pidof", "which", "expr")(name):
		return question{no: []int{1}, exact: true}
	case name == "cd":
		return question{exact: true}
	case name == "type", name == "hash", name == "command" && has("-v", "-V"):
		return question{no: []int{1, shell.NotFound}}
	case name == "systemctl" && has("status", "is-active", "is-enabled", "is-failed", "is-system-running"):
		return question{no: []int{1, 3, 4}}
	case name == "getent":
		return question{no: []int{2}, exact: true}
	case name == "lsof":
		return question{no: []int{1}}
	case wraps(name), name == "command":
		for i := 1; i < len(words); i++ {
			if inner := questionIn(words[i:]); inner.no != nil {
				return inner
			}
		}
	}
	return question{}
}

// dials reports whether a statement runs a network client.
func dials(statement *syntax.Stmt) bool {
	clients := oneOf("curl", "wget", "nc", "ncat", "netcat", "socat", "telnet", "ssh", "ping", "openssl", "psql", "pg_isready", "mysql",
		"redis-cli")
	return contains(statement, func(s *syntax.Stmt) bool {
		words := words(s)
		return len(words) > 0 && (clients(path.Base(words[0])) || wraps(path.Base(words[0])) && slices.ContainsFunc(words, clients))
	})
}

// wraps reports whether a program runs another, which is among its arguments, and passes on its status.
func wraps(name string) bool {
	return oneOf("sudo", "doas", "env", "exec", "time", "timeout", "nice", "busybox", "git", "ssh", "docker", "podman", "kubectl")(name)
}

func isGrep(name string) bool { return strings.HasSuffix(name, "grep") || name == "rg" }

func oneOf(names ...string) func(string) bool {
	return func(name string) bool { return slices.Contains(names, name) }
}

// words returns a simple command's words, with "" for each that is not plain text.
func words(statement *syntax.Stmt) (words []string) {
	switch command := statement.Cmd.(type) {
	case *syntax.TestClause, *syntax.ArithmCmd:
		return []string{"test"}
	case *syntax.DeclClause:
		return []string{command.Variant.Value}
	case *syntax.CallExpr:
		for _, word := range command.Args {
			words = append(words, literal(word.Parts))
		}
	}
	return words
}

func literal(parts []syntax.WordPart) (text string) {
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			text += strings.TrimPrefix(part.Value, `\`)
		case *syntax.SglQuoted:
			text += part.Value
		case *syntax.DblQuoted:
			inner := literal(part.Parts)
			if inner == "" {
				return ""
			}
			text += inner
		default:
			return ""
		}
	}
	return text
}

// runs reports whether a statement is a simple command with one of the names.
func runs(statement *syntax.Stmt, names ...string) bool {
	words := words(statement)
	return len(words) > 0 && slices.Contains(names, path.Base(words[0]))
}

// hasOption reports whether a simple command has a one-letter option.
func hasOption(statement *syntax.Stmt, letter string) bool {
	return slices.ContainsFunc(words(statement), func(word string) bool {
		return strings.HasPrefix(word, "-") && !strings.HasPrefix(word, "--") && strings.Contains(word, letter)
	})
}

func runsGrep(statement *syntax.Stmt) bool {
	words := words(statement)
	return len(words) > 0 && isGrep(words[0])
}

// last returns the command that a statement ends with, also inside the script's own functions.
func (r *rewriter) last(statement *syntax.Stmt) *syntax.Stmt {
	for range 100 { // A function may call itself.
		var inner []*syntax.Stmt
		switch command := statement.Cmd.(type) {
		case *syntax.Block:
			inner = command.Stmts
		case *syntax.Subshell:
			inner = command.Stmts
		case *syntax.BinaryCmd:
			inner = []*syntax.Stmt{command.Y}
		case *syntax.CallExpr:
			if words := words(statement); len(words) > 0 && r.functions[words[0]] != nil {
				inner = []*syntax.Stmt{r.functions[words[0]]}
			}
		}
		if len(inner) == 0 {
			break
		}
		statement = inner[len(inner)-1]
	}
	return statement
}

func (r *rewriter) question(statement *syntax.Stmt) question {
	return questionIn(words(r.last(statement)))
}

func (r *rewriter) asks(statement *syntax.Stmt) bool {
	return statement.Negated || r.question(statement).no != nil
}

// givesUp reports whether a statement ends in a failure on purpose, as "exit 1" does.
func (r *rewriter) givesUp(statement *syntax.Stmt) bool {
	last := r.last(statement)
	return runs(last, "false") || runs(last, "exit", "return") && !slices.Contains(words(last), "0")
}

// setsFlag reports whether a statement only gives variables values that no program computes.
func setsFlag(statement *syntax.Stmt) bool {
	call, ok := statement.Cmd.(*syntax.CallExpr)
	return ok && len(call.Args) == 0 && !contains(statement, anySubstitution)
}

// arranges reports whether a statement prepares or tidies, and so cannot be meant to prove anything.
func arranges(statement *syntax.Stmt) bool {
	call, ok := statement.Cmd.(*syntax.CallExpr)
	return ok && len(call.Args) == 0 ||
		runs(statement, "export", "local", "readonly", "unset", "set", "shift", ".", "source", "rm", "mkdir", "kill", "sleep")
}

// readsStatus reports whether a statement acts on the status of the one before it.
func readsStatus(statement *syntax.Stmt) bool {
	var first syntax.Node = statement
	switch command := statement.Cmd.(type) {
	case *syntax.IfClause:
		first = &syntax.Block{Stmts: command.Cond}
	case *syntax.CaseClause:
		first = command.Word
	case *syntax.FuncDecl, *syntax.ForClause, *syntax.WhileClause, *syntax.Block, *syntax.Subshell:
		return false
	case *syntax.BinaryCmd:
		return readsStatus(command.X)
	}
	return uses(first, "?") && !runs(statement, "echo", "printf") || runs(statement, "exit", "return") && len(words(statement)) == 1
}

func uses(node syntax.Node, parameter string) bool {
	return contains(node, func(p *syntax.ParamExp) bool { return p.Param != nil && p.Param.Value == parameter })
}

func anySubstitution(*syntax.CmdSubst) bool { return true }

func contains[T syntax.Node](root syntax.Node, fits func(T) bool) (found bool) {
	syntax.Walk(root, func(node syntax.Node) bool {
		if node, ok := node.(T); ok && fits(node) {
			found = true
		}
		return !found
	})
	return found
}

func is[T any](node syntax.Node) bool {
	_, ok := node.(T)
	return ok
}
