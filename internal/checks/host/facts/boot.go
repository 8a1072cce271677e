package facts

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// pullingProperties list the units whose start starts this one.
var pullingProperties = []string{"WantedBy", "RequiredBy", "BoundBy", "UpheldBy"}

var bootProperties = append([]string{"UnitFileState", "FragmentPath", "NeedDaemonReload"}, pullingProperties...)

// earlyTargets are part of every ordinary boot. Nearly all units need them, so what needs them is not looked into.
var earlyTargets = []string{"sysinit.target", "basic.target", "sockets.target", "timers.target", "paths.target"}

// dependency says that starting one unit starts another.
type dependency struct{ parent, child string }

// unitGraph is what systemd has in memory, and the links on disk from which it will boot.
// The two differ until it is reloaded.
type unitGraph struct {
	units   map[string]unit     // By each of their names.
	enabler map[string][]string // The parents that links in /etc give a name.
	aliases map[string]bool     // The links directly in /etc/systemd/system.
	// Links of packages and generators are there at each boot, and others in /run are not.
	supplied, temporary map[dependency]bool
}

func newUnitGraph(links []string) *unitGraph {
	g := &unitGraph{map[string]unit{}, map[string][]string{}, map[string]bool{}, map[dependency]bool{}, map[dependency]bool{}}
	for _, link := range links {
		directory, child := path.Split(link)
		kind := path.Ext(path.Base(directory))
		parent := strings.TrimSuffix(path.Base(directory), kind)
		switch {
		case kind == "":
			g.aliases[child] = true
		case kind != ".wants" && kind != ".requires" && kind != ".upholds":
		case strings.HasPrefix(link, "/etc/"):
			g.enabler[child] = append(g.enabler[child], parent)
		case strings.HasPrefix(link, "/run/systemd/system/"):
			g.temporary[dependency{parent, child}] = true
		default:
			g.supplied[dependency{parent, child}] = true
		}
	}
	return g
}

func (g *unitGraph) add(units []unit) {
	for _, u := range units {
		for _, name := range u.list("Names") {
			g.units[name] = u
		}
	}
}

func (g *unitGraph) namesOf(name string) []string { return append(g.units[name].list("Names"), name) }

// enablers returns the parents that links in /etc give a unit, under any of its names.
func (g *unitGraph) enablers(u unit) (parents []string) {
	for _, name := range u.list("Names") {
		for _, parent := range g.enabler[name] {
			parents = append(parents, cmp.Or(g.units[parent]["Id"], parent))
		}
	}
	return parents
}

func (g *unitGraph) has(links map[dependency]bool, parent string, u unit) bool {
	for _, name := range g.namesOf(parent) {
		if slices.ContainsFunc(u.list("Names"), func(child string) bool { return links[dependency{name, child}] }) {
			return true
		}
	}
	return false
}

// starter is a unit that may start another.
type starter struct {
	name  string
	doubt error // Why it is not certain that it does so at boot.
}

var (
	errStale = verdict.Advise("what systemd has loaded and the files in /etc/systemd/system disagree", "Run systemctl daemon-reload on the host.")
	errAway  = verdict.Advise("the host is not running its default target, so systemd does not show all that starts at boot",
		"See what systemctl status default.target says, or assert UnitFileState in properties.")
)

func onDemand(trigger string) error {
	return verdict.Advise("it does not start at boot, but "+trigger+" leads to its start later",
		"Assert enabled of that unit, or UnitFileState in the properties of this one.")
}

func (g *unitGraph) starters(u unit) (all []starter) {
	enablers := g.enablers(u)
	for _, parent := range enablers {
		all = append(all, starter{name: parent})
	}
	for _, property := range pullingProperties {
		for _, parent := range u.list(property) {
			switch {
			case slices.Contains(enablers, parent):
			case g.has(g.supplied, parent, u):
				all = append(all, starter{name: parent})
			case g.has(g.temporary, parent, u):
			case g.mayBeStale(parent, u):
				all = append(all, starter{parent, errStale})
			default:
				all = append(all, starter{name: parent})
			}
		}
	}
	for _, trigger := range u.list("TriggeredBy") {
		all = append(all, starter{trigger, onDemand(trigger)})
	}
	return all
}

// mayBeStale is for a dependency that no link accounts for. It comes from a line of the
// parent's file, or from a link that has been removed since systemd read it.
func (g *unitGraph) mayBeStale(parent string, u unit) bool {
	state, id := u["UnitFileState"], u["Id"]
	if state == "static" && strings.HasSuffix(id, ".target") {
		return false
	}
	hasAlias := slices.ContainsFunc(u.list("Names"), func(name string) bool { return name != id && g.aliases[name] })
	takesLinks := slices.Contains(earlyTargets, parent) || parent == "multi-user.target" || parent == "graphical.target"
	return g.units[parent]["NeedDaemonReload"] == "yes" ||
		!hasAlias && (state == "enabled" && len(g.enablers(u)) == 0 || takesLinks && (state == "enabled" || state == "disabled"))
}

// bootPath searches from a unit towards the default target. It returns the unit's own
// starter on a path that is certain or, with doubtful, on any.
func (g *unitGraph) bootPath(u unit, doubtful bool, visited map[string]bool) (first starter, found bool) {
	if g.isBootTarget(u["Id"]) {
		return starter{name: "systemd"}, true
	}
	for _, s := range g.starters(u) {
		if s.doubt != nil && !doubtful || visited[s.name] {
			continue
		}
		visited[s.name] = true
		switch parent := g.units[s.name]; {
		case g.isBootTarget(s.name):
			return s, true
		case parent == nil:
			s.doubt = cmp.Or(s.doubt, error(errStale))
			found = doubtful && !strings.Contains(s.name, "@.") // A template's instances are listed themselves.
		case strings.HasSuffix(s.name, ".device"):
			s.doubt, found = onDemand(s.name), doubtful && parent["ActiveState"] == "active"
		case parent["LoadState"] == "loaded":
			var above starter
			above, found = g.bootPath(parent, doubtful, visited)
			s.doubt = cmp.Or(s.doubt, above.doubt)
		}
		if found {
			return s, true
		}
	}
	return starter{}, false
}

func (g *unitGraph) isBootTarget(name string) bool {
	return slices.Contains(earlyTargets, name) || slices.Contains(g.namesOf("default.target"), name)
}

// enabled says whether a unit starts at boot.
func (g *unitGraph) enabled(u unit) State {
	state, target := u["UnitFileState"], g.units["default.target"]
	switch {
	case target == nil:
		return State{Err: errGarbled}
	case state == "masked", state == "transient":
		return stateOf(false, state)
	case u["LoadState"] != "loaded" && state != "masked-runtime":
		return State{Err: verdict.Advise("systemd could not load the unit: "+u["LoadState"], "See what systemctl status says of the unit.")}
	}
	state = cmp.Or(state, "with no file")
	if s, found := g.bootPath(u, false, map[string]bool{u["Id"]: true}); found {
		switch {
		case u["LoadState"] != "loaded":
			return State{Text: "masked, but only until the next boot"}
		case strings.HasPrefix(u["FragmentPath"], "/run/systemd/system/"):
			return State{Text: state + ", but its file is in /run and will be gone at boot"}
		case state == "enabled":
			return stateOf(true, state)
		}
		return stateOf(true, state+", and started at boot by "+s.name)
	}
	s, found := g.bootPath(u, true, map[string]bool{u["Id"]: true})
	switch {
	case found:
		return State{Err: cmp.Or(s.doubt, error(errStale))}
	case target["ActiveState"] != "active" && !target.hasJob():
		return State{Err: errAway}
	case state == "enabled":
		return State{Text: "enabled, but not by anything that " + target["Id"] + " starts"}
	}
	return stateOf(false, state)
}
