package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// maxFindings are shown of one attempt. A suite can have thousands.
const maxFindings = 100

var allSkipped = verdict.Finding{Subject: "check", Outcome: verdict.Fails, Reason: "every block was skipped, so nothing was examined"}

// failures returns the findings that keep an attempt from passing.
func failures(attempt verdict.Attempt) []verdict.Finding {
	blocking := slices.DeleteFunc(slices.Clone(attempt.Findings), func(f verdict.Finding) bool { return !f.Blocks() })
	if len(blocking) == 0 && len(attempt.Findings) > 0 && !attempt.Passed() {
		return []verdict.Finding{allSkipped}
	}
	return blocking
}

func isWaived(finding verdict.Finding) bool {
	return finding.Waiver != "" && finding.Outcome != verdict.Holds && finding.Outcome != verdict.Skipped
}

// waived returns the findings that would keep an attempt from passing, but for a waiver.
func waived(attempt verdict.Attempt) []verdict.Finding {
	return slices.DeleteFunc(slices.Clone(attempt.Findings), func(f verdict.Finding) bool { return !isWaived(f) })
}

// findingsTable puts findings under their labels, in columns that are aligned throughout.
func findingsTable(findings []verdict.Finding) string {
	shown := findings[:min(len(findings), maxFindings)]
	rows, titles := make([][]string, len(shown)), make([]string, len(shown))
	for i, finding := range shown {
		rows[i], titles[i] = append([]string{finding.Subject}, describe(finding)...), finding.Label
		if finding.Waiver != "" {
			titles[i] = strings.TrimSpace(finding.Label + " (waived: " + finding.Waiver + ")")
		}
		if titles[i] != "" {
			rows[i][0] = "  " + finding.Subject
		}
	}
	var lines []string
	for i, line := range strings.Split(table(rows), "\n")[:len(rows)] {
		if titles[i] != "" && (i == 0 || titles[i] != titles[i-1]) {
			lines = append(lines, "    "+titles[i])
		}
		lines = append(lines, line)
	}
	if len(findings) > maxFindings {
		lines = append(lines, fmt.Sprintf("    and %d more, which the files in report_dir list", len(findings)-maxFindings))
	}
	return strings.Join(lines, "\n")
}

// describe says, in one or two cells, why a finding does not hold.
func describe(finding verdict.Finding) []string {
	switch {
	case finding.Outcome == verdict.CannotTell:
		return []string{"could not tell: " + finding.Reason}
	case finding.Want == "" && finding.Got == "":
		return []string{cmp.Or(finding.Reason, finding.Outcome.String())}
	}
	return []string{"want " + finding.Want, "got " + finding.Got}
}

// countLabels sums up an attempt that has several labels, or returns "".
func countLabels(attempt verdict.Attempt) string {
	var all, failed, excused int
	var skipped []string
	for _, test := range casesOf(attempt.Findings) {
		if test.findings[0].Label == "" {
			continue
		}
		all++
		switch part := (verdict.Attempt{Findings: test.findings}); {
		case examinedNothing(test.findings):
			skipped = append(skipped, test.name)
		case !part.Passed():
			failed++
		case len(waived(part)) > 0:
			excused++
		}
	}
	if all < 2 || failed+len(skipped) == 0 {
		return ""
	}
	text := fmt.Sprintf("  Of %d labelled controls: %d did not pass, %d waived, %d skipped", all, failed, excused, len(skipped))
	if len(skipped) > 0 {
		text += " (" + shorten(strings.Join(skipped, "; "), 4*maxCell) + ")"
	}
	return text
}

func examinedNothing(findings []verdict.Finding) bool {
	return !slices.ContainsFunc(findings, func(f verdict.Finding) bool { return f.Outcome != verdict.Skipped })
}
