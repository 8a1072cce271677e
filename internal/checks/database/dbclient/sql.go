package dbclient

import (
	"errors"
	"regexp"
	"strings"
)

// A read-only transaction does not stop every statement: one can end it, change
// the server's settings or write a file there. So only those that read are sent.
// The server, for its part, takes only one statement.
var (
	preamble = regexp.MustCompile(`(?s)^(?:[\s(]|(?:--|#)[^\n]*|/\*.*?\*/)*`)
	// MySQL runs what is inside these.
	liveComment = regexp.MustCompile(`/\*M?!`)
	readingVerb = regexp.MustCompile(`(?i)^(?:select|with|show|explain|describe|desc|values|table)\b`)
	intoFile    = regexp.MustCompile(`(?is)into\b.*(?:outfile|dumpfile)\b`)
	plainShow   = regexp.MustCompile(`(?i)^show\s[\w\s.]+;?$`)
)

func parseSQL(text string) (Query, error) {
	text = strings.TrimSpace(strings.TrimPrefix(text, "\uFEFF"))
	skipped := preamble.FindString(text)
	switch {
	case liveComment.MatchString(skipped) || !readingVerb.MatchString(text[len(skipped):]):
		return Query{}, errors.New("must be one statement that only reads, and begin with SELECT, WITH, SHOW, EXPLAIN, DESCRIBE, VALUES or TABLE")
	case intoFile.MatchString(text):
		return Query{}, errors.New("must only read, and INTO OUTFILE or DUMPFILE would write a file")
	}
	return Query{sql: text, show: plainShow.FindString(text[len(skipped):])}, nil
}

// syntaxError stands in for a server's own words, which quote the query.
func syntaxError(where string) *RefusalError {
	return &RefusalError{Text: "a syntax error" + where + ", or a second statement", Final: true}
}

const writesHint = "The query tried to write, and a check may only read."
