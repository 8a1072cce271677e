package settings

import (
	"errors"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// findEnv reads a file as a shell would, without running it. The last value wins, as it does for systemd and Docker.
func findEnv(text, _, key string) (values []Value, doubt error) {
	file, err := syntax.NewParser().Parse(strings.NewReader(text), "")
	if invalid, ok := errors.AsType[syntax.ParseError](err); ok {
		return nil, syntaxError(invalid.Pos.Line())
	} else if err != nil {
		return nil, syntaxError(0)
	}
	for _, statement := range file.Stmts {
		line := int(statement.Pos().Line())
		unclear := verdict.Advise("its value depends on more than a plain assignment"+onLines(line),
			"Quote a value that has spaces. For variables, commands, conditions and other files, use a command block.")
		assignments, plain := plainAssignments(statement)
		if !plain && maySet(statement, key) {
			doubt = unclear
		}
		for _, assignment := range assignments {
			if assignment.Name == nil || assignment.Name.Value != key || assignment.Naked {
				continue
			}
			if text, isLiteral := literalValue(assignment); isLiteral {
				values, doubt = []Value{{Text: text, Line: line}}, nil
			} else {
				doubt = unclear
			}
		}
	}
	return values, doubt
}

// plainAssignments returns those of a statement that does nothing else.
func plainAssignments(statement *syntax.Stmt) (_ []*syntax.Assign, plain bool) {
	if statement.Background {
		return nil, false
	}
	switch command := statement.Cmd.(type) {
	case *syntax.CallExpr:
		if len(command.Args) == 0 {
			return command.Assigns, true
		}
	case *syntax.DeclClause:
		if !slices.ContainsFunc(command.Args, func(a *syntax.Assign) bool { return a.Name == nil }) {
			return command.Args, true
		}
	}
	return nil, false
}

// maySet reports whether a statement names the variable, or runs code that is not in the file.
func maySet(statement *syntax.Stmt, key string) (found bool) {
	syntax.Walk(statement, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Lit:
			found = found || node.Value == key || strings.HasPrefix(node.Value, key+"=") || node.Value == key+":"
		case *syntax.CallExpr:
			found = found || len(node.Args) > 0 && slices.Contains([]string{".", "source", "eval"}, node.Args[0].Lit())
		}
		return !found
	})
	return found
}

// literalValue refuses backslashes outside single quotes, on which the readers of such files disagree.
func literalValue(assignment *syntax.Assign) (text string, isLiteral bool) {
	if assignment.Append || assignment.Array != nil || assignment.Index != nil {
		return "", false
	}
	if assignment.Value == nil {
		return "", true
	}
	return literalParts(assignment.Value.Parts)
}

func literalParts(parts []syntax.WordPart) (string, bool) {
	var whole strings.Builder
	for _, part := range parts {
		var text string
		var isLiteral bool
		switch part := part.(type) {
		case *syntax.Lit:
			text, isLiteral = part.Value, !strings.Contains(part.Value, `\`)
		case *syntax.SglQuoted:
			text, isLiteral = part.Value, !part.Dollar
		case *syntax.DblQuoted:
			text, isLiteral = literalParts(part.Parts)
		}
		if !isLiteral {
			return "", false
		}
		whole.WriteString(text)
	}
	return whole.String(), true
}
