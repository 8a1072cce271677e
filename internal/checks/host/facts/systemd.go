package facts

import (
	_ "embed"
	"slices"
	"strconv"
	"strings"
	"time"
)

var unitProperties = []string{
	"Id", "Names", "LoadState", "ActiveState", "SubState", "FreezerState", "Job", "TriggeredBy", "Unit",
	"Restart", "NRestarts", "ActiveEnterTimestampMonotonic", "ActiveExitTimestampMonotonic",
}

// systemdScript gives the links that enable units, the shell's own start time as a
// clock, and a record for each call of systemctl.
//
//go:embed scripts/systemd.sh
var systemdScript string

// unit holds a unit's properties.
type unit map[string]string

// Names that hold a backslash are listed in quotes, with the backslash doubled.
func (u unit) list(property string) []string {
	return strings.Fields(strings.ReplaceAll(strings.ReplaceAll(u[property], `"`, ""), `\\`, `\`))
}

func (u unit) hasJob() bool { return u["Job"] != "" && u["Job"] != "0" }

func parseUnits(output record) (units []unit, _ error) {
	if err := output.check("systemctl"); err != nil {
		return nil, err
	}
	for text := range strings.SplitSeq(strings.TrimSuffix(output.text, "\n"), "\n\n") {
		u := unit{}
		for line := range strings.SplitSeq(text, "\n") {
			name, value, _ := strings.Cut(line, "=")
			if earlier, repeated := u[name]; repeated {
				value = earlier + "\n" + value
			}
			u[name] = value
		}
		if u["Id"] == "" || u["ActiveState"] == "" { // In a chroot it declines, with status 0.
			first, _, _ := strings.Cut(output.text, "\n")
			return nil, unexpected("systemctl", first[:len(first)-len(valueOf(first))])
		}
		units = append(units, u)
	}
	return units, nil
}

// valueOf returns what follows a property's name, and may be secret.
func valueOf(line string) string {
	_, value, _ := strings.Cut(line, "=")
	return value
}

func readUnits(r reply) ([]answer[Service], error) {
	graph, clock := newUnitGraph(r.next().lines()), r.next()
	asked, err := parseUnits(r.next())
	if err != nil {
		return nil, err
	}
	if len(asked) < len(r.keys) {
		return nil, errGarbled
	}
	graph.add(asked)
	for len(r.records) > 0 {
		further, _ := parseUnits(r.next()) // Only what needs these units is in doubt without them.
		graph.add(further)
	}
	answers := make([]answer[Service], len(r.keys))
	for i, key := range r.keys {
		answers[i].value, answers[i].err = readUnit(serviceName(key), asked[i], graph, clock)
	}
	return answers, nil
}

func readUnit(name string, u unit, graph *unitGraph, clock record) (Service, error) {
	if names := u.list("Names"); !slices.Contains(names, name) && !slices.Contains(names, name+".service") {
		return Service{}, errGarbled
	}
	service := Service{Properties: u, Missing: u["LoadState"] == "not-found", Enabled: stateOf(false, noSuchService)}
	service.Running, service.Idle = unitActivity(u, graph.units)
	if u["ActiveState"] == "inactive" {
		service.Trigger, _, _ = strings.Cut(u["TriggeredBy"], " ")
	}
	if service.Running.Yes {
		service.Instance = u["ActiveEnterTimestampMonotonic"]
		if service.Restarts = restarts(u); service.Restarts > 0 {
			service.Uptime, service.Running.Err = uptime(u, clock)
		}
	}
	if !service.Missing {
		service.Enabled = graph.enabled(u)
	} else if service.Running.No { // A unit runs on after its file is removed.
		service.Running.Text = noSuchService
	}
	return service, nil
}

// workingSubStates are those in which an active unit of some type does its work.
var workingSubStates = []string{
	"running", "reload", "reload-signal", "reload-notify", "reload-post", "refresh-extensions", "mounting",
	"listening", "waiting", "mounted", "remounting", "active", "plugged",
}

func unitActivity(u unit, others map[string]unit) (state State, idle string) {
	active, sub := u["ActiveState"], u["SubState"]
	state.Text = active + " (" + sub + ")"
	triggered := others[u["Unit"]]
	switch {
	case u.hasJob():
		state.Text += ", with a start, stop or reload pending"
	case active == "inactive", active == "failed":
		state.No = true
	case active != "active" && active != "reloading" && active != "refreshing":
	case sub == "exited", sub == "elapsed":
		idle = sub
	case u["FreezerState"] != "" && u["FreezerState"] != "running":
		state.Text += ", but frozen"
	case u["Unit"] == "": // Only timers and path units have one.
		state.Yes = slices.Contains(workingSubStates, sub)
	case triggered == nil:
		state.Err = errGarbled
	case triggered["LoadState"] != "loaded":
		state.Text += ", but " + u["Unit"] + " is " + triggered["LoadState"]
	case triggered["SubState"] == "exited":
		state.Text += ", but it cannot fire while " + u["Unit"] + " stays active (exited)"
	default:
		state.Yes = slices.Contains(workingSubStates, sub)
	}
	return state, idle
}

// restarts must guess before systemd 235, which did not count them.
func restarts(u unit) int {
	if count, err := strconv.Atoi(u["NRestarts"]); err == nil {
		return count
	}
	if u["Restart"] != "" && u["Restart"] != "no" && u["ActiveExitTimestampMonotonic"] != "0" {
		return 1
	}
	return 0
}

// uptime takes the time from when the shell started, since a container's /proc/uptime may be its own.
func uptime(u unit, stat record) (time.Duration, error) {
	const startTimeField, tick = 19, 10 * time.Millisecond // The field is counted from the one after the name.
	fields := strings.Fields(stat.text[strings.LastIndexByte(stat.text, ')')+1:])
	if len(fields) <= startTimeField {
		return 0, errGarbled
	}
	ticks, nowErr := strconv.ParseInt(fields[startTimeField], 10, 64)
	started, startErr := strconv.ParseInt(u["ActiveEnterTimestampMonotonic"], 10, 64)
	if nowErr != nil || startErr != nil {
		return 0, errGarbled
	}
	return max(0, time.Duration(ticks)*tick-time.Duration(started)*time.Microsecond), nil
}
