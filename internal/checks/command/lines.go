package command

import (
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// losesNoFailure refuses a script with a line that is plainly an assertion, but
// whose failure "sh -e" passes over. Only the last line's status always counts.
func losesNoFailure(script string) error {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return nil //nolint:nilerr // The host's shell is the judge of syntax.
	}
	for i := 1; i < len(file.Stmts); i++ {
		line, next := file.Stmts[i-1], file.Stmts[i]
		if cause := whyIgnored(line); cause != "" && !strings.Contains(script[next.Pos().Offset():next.End().Offset()], "$?") {
			return fmt.Errorf("would go on if line %d failed, since a shell's -e ignores %s. End that line with || exit 1", line.Pos().Line(), cause)
		}
	}
	return nil
}

func whyIgnored(line *syntax.Stmt) string {
	if line.Negated {
		return "a command that begins with !"
	}
	// A list that ends in anything but a test may be meant as an "if".
	if list, ok := line.Cmd.(*syntax.BinaryCmd); ok && list.Op == syntax.AndStmt && isTest(list.Y) {
		return "a failure before &&"
	}
	return ""
}

func isTest(statement *syntax.Stmt) bool {
	switch command := statement.Cmd.(type) {
	case *syntax.TestClause:
		return true
	case *syntax.BinaryCmd:
		return command.Op == syntax.Pipe && isTest(command.Y)
	case *syntax.CallExpr:
		return statement.Negated || len(command.Args) > 0 && slices.Contains([]string{"test", "[", "grep", "cmp"}, command.Args[0].Lit())
	}
	return false
}
