package facts

import (
	_ "embed"
	"path"
	"slices"
	"strings"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

var unitProperties = []string{"Id", "Names", "LoadState", "ActiveState", "SubState", "UnitFileState", "WantedBy", "RequiredBy", "TriggeredBy"}

// systemdScript lists the links that enable units too, since systemd answers from
// memory until it is reloaded.
//
//go:embed scripts/systemd.sh
var systemdScript string

func readUnits(r reply) ([]answer[Service], error) {
	output := r.next()
	if err := output.check("systemctl"); err != nil {
		return nil, err
	}
	links := unitLinks{wanted: map[string]bool{}, aliases: map[string]bool{}}
	for _, link := range r.next().lines() {
		switch directory, name := path.Split(link); path.Ext(path.Base(directory)) {
		case "":
			links.aliases[name] = true
		case ".wants", ".requires", ".upholds":
			links.wanted[name] = true
		}
	}
	units := strings.Split(strings.TrimSuffix(output.text, "\n"), "\n\n")
	if len(units) != len(r.keys) || !strings.Contains(units[0], "=") { // In a chroot it declines, with status 0.
		return nil, unexpected("systemctl", strings.SplitN(output.text, "\n", 2)[0])
	}
	answers := make([]answer[Service], len(units))
	for i, text := range units {
		properties := map[string]string{}
		for line := range strings.SplitSeq(text, "\n") {
			name, value, _ := strings.Cut(line, "=")
			if earlier, repeated := properties[name]; repeated {
				value = earlier + "\n" + value
			}
			properties[name] = value
		}
		answers[i].value, answers[i].err = readUnit(serviceName(r.keys[i]), properties, links)
	}
	return answers, nil
}

// unitLinks holds the names of the links below /etc/systemd/system.
type unitLinks struct{ wanted, aliases map[string]bool }

func readUnit(name string, properties map[string]string, links unitLinks) (Service, error) {
	// Names that hold a backslash are listed in quotes, with the backslash doubled.
	names := strings.Fields(strings.NewReplacer(`"`, "", `\\`, `\`).Replace(properties["Names"]))
	if !slices.Contains(names, name) && !slices.Contains(names, name+".service") || properties["ActiveState"] == "" {
		return Service{}, errGarbled
	}
	service := Service{Properties: properties, Missing: properties["LoadState"] == "not-found"}
	active, sub := properties["ActiveState"], properties["SubState"]
	service.Running.Text = active + " (" + sub + ")"
	switch active {
	case "active", "reloading", "refreshing":
		service.Exited = sub == "exited"
		service.Running.Yes = !service.Exited
	case "inactive", "failed":
		service.Running.No = true
	}
	if active == "inactive" {
		service.Trigger, _, _ = strings.Cut(properties["TriggeredBy"], " ")
	}
	if !service.Missing {
		service.Enabled = unitEnabled(properties, names, links)
		return service, nil
	}
	service.Enabled = stateOf(false, noSuchService)
	if service.Running.No { // A unit runs on after its file is removed.
		service.Running.Text = noSuchService
	}
	return service, nil
}

// bootTargets may want a unit by a vendor's link, which does not count as enabling it.
var bootTargets = []string{"sysinit.target", "basic.target", "sockets.target", "timers.target", "multi-user.target"}

func unitEnabled(properties map[string]string, names []string, links unitLinks) State {
	state, id := properties["UnitFileState"], properties["Id"]
	linked := slices.ContainsFunc(names, func(name string) bool { return links.wanted[name] || links.aliases[name] && name != id })
	starters := strings.Fields(properties["TriggeredBy"] + " " + properties["WantedBy"] + " " + properties["RequiredBy"])
	pulledIn := len(starters) > 0
	enabledStarter := slices.IndexFunc(starters, func(name string) bool { return links.wanted[name] || slices.Contains(bootTargets, name) })
	switch {
	case state == "enabled" && !linked, state == "disabled" && links.wanted[id]:
		return State{Err: verdict.Advise("systemd's memory and the links in /etc/systemd/system disagree", "Run systemctl daemon-reload on the host.")}
	case state == "enabled", state == "generated" && pulledIn:
		return stateOf(true, state)
	case state == "disabled" && enabledStarter >= 0:
		return State{Err: verdict.Advise("the unit is disabled, but "+starters[enabledStarter]+" starts it",
			"Assert enabled of that unit, or UnitFileState in the properties of this one. Just after systemctl disable, run systemctl daemon-reload.")}
	case state == "", state == "bad":
		return State{Err: verdict.Advise("systemd gives no state for the unit's file", "See what systemctl status says of the unit.")}
	case (state == "static" || state == "indirect") && pulledIn:
		return State{Err: verdict.Advise("the unit is "+state+": it has no setting of its own, and other units start it",
			"Leave out enabled for such a unit, and assert UnitFileState in properties.")}
	}
	return stateOf(false, state)
}
