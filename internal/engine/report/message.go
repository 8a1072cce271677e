package report

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine/gate"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

const (
	maxGroups = 20 // Ways of failing that are shown in full.
	maxNames  = 20 // Hosts named in one line.
)

// Detail explains a run that did not pass. Terraform leaves indented lines as
// they are, and wraps the others.
func (r Run) Detail() string {
	if r.Passed() || r.NotRun != "" {
		return r.NotRun
	}
	var sections, hints []string
	if r.Listing != nil {
		sections = append(sections, "  "+r.withRoute(r.Selection), findingsTable(failures(r.Listing.Failure)), r.timeline(*r.Listing))
		hints = addHints(hints, r.Listing.Failure)
	}
	groups := r.groups(func(host gate.Host) string {
		if host.Passed {
			return ""
		}
		return fmt.Sprint(host.Attempts > 0, failures(host.Failure))
	})
	for _, group := range groups[:min(len(groups), maxGroups)] {
		host := r.Hosts[group[0]]
		sections = append(sections, "  "+r.heading(group), findingsTable(failures(host.Failure)))
		for _, output := range host.Failure.Outputs {
			sections = append(sections, r.excerpt(output, group))
		}
		sections, hints = append(sections, r.timeline(host)), addHints(hints, host.Failure)
		if excused := waived(host.Failure); len(excused) > 0 {
			sections = append(sections, "  These failed too, but are waived:", findingsTable(excused))
		}
		sections = append(sections, countLabels(host.Failure))
	}
	if len(groups) > maxGroups {
		sections = append(sections, "  "+r.heading(slices.Concat(groups[maxGroups:]...))+", failed in other ways")
	}
	return paragraphs(slices.Concat(sections, []string{r.tally(), r.holdNote()}, hints))
}

// Waivers lists the waived failures of a run that passed, or returns "".
func (r Run) Waivers() string {
	var sections []string
	groups := r.groups(func(host gate.Host) string {
		if excused := waived(host.Latest); r.Passed() && host.Passed && len(excused) > 0 {
			return fmt.Sprint(excused)
		}
		return ""
	})
	for _, group := range groups[:min(len(groups), maxGroups)] {
		latest := r.Hosts[group[0]].Latest
		sections = append(sections, "  "+r.heading(group), findingsTable(waived(latest)), countLabels(latest))
	}
	return paragraphs(sections)
}

func paragraphs(sections []string) string {
	return strings.Join(slices.DeleteFunc(sections, func(section string) bool { return section == "" }), "\n\n")
}

func addHints(hints []string, attempt verdict.Attempt) []string {
	for _, finding := range attempt.Findings {
		if finding.Hint != "" && finding.Waiver == "" && !slices.Contains(hints, finding.Hint) {
			hints = append(hints, finding.Hint)
		}
	}
	return hints
}

// groups returns the hosts that have a key, those with the same one together.
func (r Run) groups(keyOf func(gate.Host) string) [][]int {
	var groups [][]int
	byKey := map[string]int{}
	for i, host := range r.Hosts {
		key := keyOf(host)
		if key == "" {
			continue
		}
		if _, seen := byKey[key]; !seen {
			byKey[key] = len(groups)
			groups = append(groups, nil)
		}
		groups[byKey[key]] = append(groups[byKey[key]], i)
	}
	return groups
}

func (r Run) heading(group []int) string {
	var names []string
	for _, host := range group[:min(len(group), maxNames)] {
		names = append(names, r.Hosts[host].Name)
	}
	heading := strings.Join(names, ", ")
	if len(group) > maxNames {
		heading += fmt.Sprintf(" and %d more", len(group)-maxNames)
	}
	if len(r.Hosts) > 1 {
		heading += fmt.Sprintf(" (%d of %d hosts)", len(group), len(r.Hosts))
	}
	return r.withRoute(heading)
}

func (r Run) withRoute(heading string) string {
	if r.Route == "" {
		return heading
	}
	return heading + ", " + r.Route
}

func (r Run) tally() string {
	if len(r.Hosts) <= 1 && r.Policy.MinPassing <= 1 {
		return ""
	}
	needed := "all"
	if r.Policy.MinPassing != 0 && r.Policy.MinPassing != len(r.Hosts) {
		needed = fmt.Sprint(r.Policy.MinPassing)
	}
	return fmt.Sprintf("%d of %d hosts passed, and %s must.", r.passedHosts(), len(r.Hosts), needed)
}

func (r Run) holdNote() string {
	if !r.Holding {
		return ""
	}
	note := fmt.Sprintf("The check passed at first. It ended %s into the %s of hold_for.", Duration(r.Held.Round(time.Second)),
		Duration(r.Policy.HoldFor))
	if r.Ending == gate.FailedHold && r.Policy.MaxFailures > 0 {
		note += fmt.Sprintf(" A host may fail %s during the hold, but not its last.", count(r.Policy.MaxFailures, "attempt"))
	}
	return note
}

func (r Run) excerpt(output verdict.Output, group []int) string {
	title := output.Name
	if len(group) > 1 {
		title += " from " + r.Hosts[group[0]].Name
	}
	return "    " + title + ":\n      " + strings.ReplaceAll(output.Text, "\n", "\n      ")
}
