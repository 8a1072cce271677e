package report

import (
	"fmt"
	"strings"
	"text/tabwriter"
)

// maxCell is the widest text that may set the width of its column.
const maxCell = 48

func table(rows [][]string) string {
	var out strings.Builder
	columns := tabwriter.NewWriter(&out, 0, 0, 3, ' ', 0)
	for _, row := range rows {
		line, separator := "    "+row[0], "\t"
		for i, cell := range row[1:] {
			if len(row[i]) > maxCell {
				separator = "   "
			}
			line += separator + cell
		}
		_, _ = fmt.Fprintln(columns, line) // Writing to memory cannot fail.
	}
	_ = columns.Flush()
	return strings.TrimSuffix(out.String(), "\n")
}

func shorten(text string, limit int) string {
	if runes := []rune(text); len(runes) > limit {
		return string(runes[:limit]) + "..."
	}
	return text
}
