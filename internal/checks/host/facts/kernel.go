package facts

import (
	_ "embed"
	"errors"
	"path"
	"regexp"
	"strings"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// Sysctl returns a kernel parameter with single spaces between its words, or
// [ErrMissing]. As for sysctl(8), a dot within a part is written as a slash,
// unless slashes separate the parts. In an interface's name it may stay a dot.
func (q *Query) Sysctl(name string) Fact[string] {
	if parts := interfaceParameter.FindStringSubmatch(name); parts != nil {
		name = parts[1] + strings.ReplaceAll(parts[2], ".", "/") + parts[3]
	}
	if first := strings.IndexAny(name, "./"); first >= 0 && name[first] == '.' {
		name = strings.NewReplacer(".", "/", "/", ".").Replace(name)
	}
	return derive(q.Content("/proc/sys/"+name), func(text string) (string, error) { return SingleSpaced(text), nil })
}

var interfaceParameter = regexp.MustCompile(`^(net\.ipv[46]\.(?:conf|neigh)\.)(.+)(\.\w+)$`)

// SingleSpaced returns a text's words with one space between each two.
func SingleSpaced(text string) string { return strings.Join(strings.Fields(text), " ") }

// Module says whether a kernel module is loaded or built in. Hyphens and
// underscores in its name are the same.
func (q *Query) Module(name string) Fact[State] {
	name = foldModule(name)
	listed, inSysfs := moduleTopic.ask(q, "", ""), q.Stat("/sys/module/"+name)
	sysfs := q.Stat("/sys/module")
	return func(a *Answers) (State, error) {
		modules, err := listed(a)
		if state, found := modules.byName[name]; found || err != nil {
			return state, err
		}
		if _, err := inSysfs(a); !errors.Is(err, ErrMissing) {
			return stateOf(true, "built in"), err
		}
		if _, err := sysfs(a); err != nil && !modules.canLoad {
			return State{}, errors.New("neither /proc/modules nor /sys/module can be seen")
		}
		if !modules.hasBuiltIn {
			return State{}, verdict.Advise("it is not loaded, but may be built in: /lib/modules has no modules.builtin for the running kernel",
				"Reboot if the kernel has been upgraded. For loadable modules alone, use a file block on /proc/modules.")
		}
		return stateOf(false, "not loaded"), nil
	}
}

func foldModule(name string) string { return strings.ReplaceAll(name, "-", "_") }

type moduleTable struct {
	byName              map[string]State
	canLoad, hasBuiltIn bool
}

//go:embed scripts/modules.sh
var modulesScript string

// A kernel that cannot load modules has no /proc/modules. /sys/module shows only
// those built-in modules that have parameters or a version.
var moduleTopic = topic[moduleTable]{
	source: source{function: "list_modules", code: modulesScript},
	read: func(r reply) ([]answer[moduleTable], error) {
		builtIn, loaded := r.next(), r.next()
		modules := map[string]State{}
		for _, file := range builtIn.lines() {
			modules[foldModule(strings.TrimSuffix(path.Base(file), ".ko"))] = stateOf(true, "built in")
		}
		for _, line := range loaded.lines() {
			if fields := strings.Fields(line); len(fields) >= 5 {
				modules[fields[0]] = State{Yes: fields[4] == "Live", Text: strings.Replace(strings.ToLower(fields[4]), "live", "loaded", 1)}
			}
		}
		if err := builtIn.check("cat"); err != nil {
			return nil, err
		}
		return only(moduleTable{modules, r.next().status == 0, builtIn.text != ""}), loaded.check("cat")
	},
}
