package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine/gate"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

const (
	maxGroups = 20 // Ways of failing that are shown in full.
	maxNames  = 20 // Hosts named in one line.
	// maxFindings are shown of one attempt. A suite can have thousands.
	maxFindings = 100
	// maxCell is the widest text that may set the width of its column.
	maxCell = 48
)

// Detail explains a run that did not pass. Terraform leaves indented lines as
// they are, and wraps the others.
func (r Run) Detail() string {
	if r.Passed() || r.NotRun != "" {
		return r.NotRun
	}
	var sections, hints []string
	groups := r.groups()
	for _, group := range groups[:min(len(groups), maxGroups)] {
		host := r.Hosts[group[0]]
		sections = append(sections, "  "+r.heading(group), findingsTable(host.Failure))
		for _, output := range host.Failure.Outputs {
			sections = append(sections, r.excerpt(output, group))
		}
		sections = append(sections, r.historyTable(host))
		for _, finding := range host.Failure.Findings {
			if finding.Hint != "" && !slices.Contains(hints, finding.Hint) {
				hints = append(hints, finding.Hint)
			}
		}
	}
	if len(groups) > maxGroups {
		sections = append(sections, "  "+r.heading(slices.Concat(groups[maxGroups:]...))+", failed in other ways")
	}
	if len(r.Hosts) > 1 {
		sections = append(sections, r.tally())
	}
	sections = slices.DeleteFunc(append(sections, hints...), func(section string) bool { return section == "" })
	return strings.Join(sections, "\n\n")
}

// groups returns the hosts that did not pass, those that failed alike together.
func (r Run) groups() [][]int {
	var groups [][]int
	byFailure := map[string]int{}
	for i, host := range r.Hosts {
		if host.Passed {
			continue
		}
		key := fmt.Sprint(host.Attempts > 0, failures(host.Failure))
		if _, seen := byFailure[key]; !seen {
			byFailure[key] = len(groups)
			groups = append(groups, nil)
		}
		groups[byFailure[key]] = append(groups[byFailure[key]], i)
	}
	return groups
}

func failures(attempt verdict.Attempt) []verdict.Finding {
	return slices.DeleteFunc(slices.Clone(attempt.Findings), func(f verdict.Finding) bool { return f.Outcome == verdict.Holds })
}

func (r Run) heading(group []int) string {
	var names []string
	for _, host := range group[:min(len(group), maxNames)] {
		names = append(names, r.HostNames[host])
	}
	heading := strings.Join(names, ", ")
	if len(group) > maxNames {
		heading += fmt.Sprintf(" and %d more", len(group)-maxNames)
	}
	if len(r.Hosts) > 1 {
		heading += fmt.Sprintf(" (%d of %d hosts)", len(group), len(r.Hosts))
	}
	if r.Route != "" {
		heading += ", " + r.Route
	}
	return heading
}

func (r Run) tally() string {
	passed := 0
	for _, host := range r.Hosts {
		if host.Passed {
			passed++
		}
	}
	needed := "all"
	if r.Policy.MinPassing < len(r.Hosts) {
		needed = fmt.Sprint(r.Policy.MinPassing)
	}
	return fmt.Sprintf("%d of %d hosts passed, and %s must.", passed, len(r.Hosts), needed)
}

func findingsTable(attempt verdict.Attempt) string {
	var rows [][]string
	failed := failures(attempt)
	for _, finding := range failed[:min(len(failed), maxFindings)] {
		rows = append(rows, append([]string{finding.Subject}, describe(finding)...))
	}
	if len(failed) > maxFindings {
		rows = append(rows, []string{fmt.Sprintf("and %d more, which the files in report_dir list", len(failed)-maxFindings)})
	}
	return table(rows)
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

func (r Run) excerpt(output verdict.Output, group []int) string {
	title := output.Name
	if len(group) > 1 {
		title += " from " + r.HostNames[group[0]]
	}
	return "    " + title + ":\n      " + strings.ReplaceAll(output.Text, "\n", "\n      ")
}

func (r Run) historyTable(host gate.Host) string {
	if len(host.History) == 0 {
		return "    no attempt had ended"
	}
	if host.Attempts == 1 && host.Streak == 0 {
		return table([][]string{{period(host.History[0]), r.note(host.History[0])}})
	}
	var rows [][]string
	for _, span := range host.History {
		summary := span.Summary
		if runes := []rune(summary); len(runes) > 2*maxCell {
			summary = string(runes[:2*maxCell]) + "..."
		}
		rows = append(rows, []string{period(span), summary, r.note(span)})
	}
	return table(rows)
}

func period(span gate.Span) string {
	from, to := Duration(span.From.Round(time.Second)), Duration(span.To.Round(time.Second))
	if from == to {
		return from
	}
	return from + "-" + to
}

func (r Run) note(span gate.Span) string {
	switch {
	case span.Cut:
		return "1 attempt, cut short"
	case span.Summary == gate.PassedSummary:
		return fmt.Sprintf("%d of the %d needed in a row", span.Attempts, r.Policy.ConsecutivePasses)
	}
	return count(span.Attempts, "attempt")
}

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
