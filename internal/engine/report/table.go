package report

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// maxCell is the widest text that may set the width of its column.
const maxCell = 48

func shorten(text string, limit int) string {
	if runes := []rune(text); len(runes) > limit {
		return string(runes[:limit]) + "..."
	}
	return text
}

// table aligns rows. A cell that is wider than maxCell pushes only its own row aside.
func table(rows [][]string) string {
	var widths []int
	for _, row := range rows {
		for i, cell := range row[:len(row)-1] {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			if width := utf8.RuneCountInString(cell); width <= maxCell {
				widths[i] = max(widths[i], width)
			}
		}
	}
	lines := make([]string, len(rows))
	for n, row := range rows {
		lines[n] = "    "
		for i, cell := range row[:len(row)-1] {
			lines[n] += fmt.Sprintf("%-*s   ", widths[i], cell)
		}
		lines[n] += row[len(row)-1]
	}
	return strings.Join(lines, "\n")
}
