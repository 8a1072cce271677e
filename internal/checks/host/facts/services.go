package facts

import (
	_ "embed"
	"slices"
	"strings"
	"time"
)

// State is an answer to a question of yes or no. Something that is on its way
// from one to the other is neither.
type State struct {
	Yes, No bool
	Text    string // In the host's words.
	Err     error  // Why it is not known.
}

func stateOf(yes bool, text string) State { return State{Yes: yes, No: !yes, Text: text} }

// Service is what the host's init system says of a service.
type Service struct {
	Missing          bool
	Running, Enabled State
	// Idle, if set, is the SubState of a unit that systemd counts as active, though it will do nothing more.
	Idle string
	// Trigger is the socket, timer or path unit, if any, that starts an inactive unit on demand.
	Trigger string
	// Instance tells one start of a running unit from the next.
	Instance string
	// Restarts is how often systemd has restarted it of its own accord. If that is not 0, Uptime is the time since.
	Restarts int
	Uptime   time.Duration
	// Properties holds systemd's, and is nil under other init systems.
	Properties map[string]string
}

const noSuchService = "no such service"

// Service asks systemd, OpenRC or a SysV init script, and the first also for
// some properties. No name may hold a wildcard, slash, comma or white space.
// The answer's Enabled is to be used only with atBoot, which costs more.
func (q *Query) Service(name string, atBoot bool, properties []string) Fact[Service] {
	parts := append([]string{name}, properties...)
	if atBoot {
		parts = append(parts, bootProperties...)
	}
	return serviceTopic.ask(q, "", strings.Join(parts, ","))
}

func serviceName(key string) string {
	name, _, _ := strings.Cut(key, ",")
	return name
}

//go:embed scripts/services.sh
var servicesScript string

var serviceTopic = topic[Service]{
	source: source{function: "show_services", code: servicesScript + systemdScript + initScriptsScript, arguments: serviceArguments},
	read: func(r reply) ([]answer[Service], error) {
		switch r.next().text {
		case "systemd":
			return readUnits(r)
		case "openrc":
			return each(r.keys, func(string) (Service, error) { return readOpenRC(&r) }), nil
		case "sysv":
			return readSysV(r), nil
		}
		return nil, errGarbled
	},
}

// serviceArguments gives all properties that are wanted, the targets not to look beyond, and the names.
func serviceArguments(_ string, keys []string) []string {
	properties, names := slices.Clone(unitProperties), make([]string, len(keys))
	for i, key := range keys {
		parts := strings.Split(key, ",")
		names[i], properties = parts[0], append(properties, parts[1:]...)
	}
	slices.Sort(properties)
	return append([]string{strings.Join(slices.Compact(properties), ","), strings.Join(earlyTargets, " ")}, names...)
}
