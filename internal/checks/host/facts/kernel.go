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
			return stateOf(true, builtIn), err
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

const builtIn = "built in"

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
		included, loaded := r.next(), r.next()
		modules := map[string]State{}
		for _, file := range included.lines() {
			modules[foldModule(strings.TrimSuffix(path.Base(file), ".ko"))] = stateOf(true, builtIn)
		}
		for _, line := range loaded.lines() {
			if fields := strings.Fields(line); len(fields) >= 5 {
				modules[fields[0]] = State{Yes: fields[4] == "Live", Text: strings.Replace(strings.ToLower(fields[4]), "live", "loaded", 1)}
			}
		}
		if err := included.check("cat"); err != nil {
			return nil, err
		}
		return only(moduleTable{modules, r.next().status == 0, included.text != ""}), loaded.check("cat")
	},
}

// Loadable says whether modprobe would put a module into the kernel, or it is built in. It
// gives [ErrMissing] if the running kernel has no such module.
func (q *Query) Loadable(name string) Fact[State] {
	name = foldModule(name)
	module, listed, planned := q.Module(name), moduleTopic.ask(q, "", ""), modprobeTopic.ask(q, "", name)
	disabled := q.Sysctl("kernel.modules_disabled")
	return func(a *Answers) (State, error) {
		state, err := module(a)
		if err != nil || state.Text == builtIn {
			return state, err
		}
		if modules, _ := listed(a); !modules.canLoad {
			return State{}, ErrMissing
		}
		if value, _ := disabled(a); value == "1" {
			return stateOf(false, "not loadable, since kernel.modules_disabled is 1"), nil
		}
		return planned(a)
	}
}

//go:embed scripts/modprobe.sh
var modprobeScript string

var modprobeTopic = topic[State]{
	source: source{function: "plan_modules", code: modprobeScript},
	read: func(r reply) ([]answer[State], error) {
		indexed := r.next().status == 0
		return each(r.keys, func(name string) (State, error) {
			switch output := r.next(); {
			case !indexed:
				return State{}, verdict.Advise("/lib/modules has no index of modules for the running kernel", "Reboot if the kernel has been upgraded.")
			case output.status == 1 && strings.Contains(output.text, " not found in directory "):
				return State{}, ErrMissing
			case output.status != 0:
				return State{}, output.failure("modprobe")
			default:
				return parseModulePlan(name, output.lines())
			}
		}), nil
	},
}

// parseModulePlan reads modprobe's steps. Those for the module's dependencies are among them.
func parseModulePlan(name string, steps []string) (State, error) {
	state := State{Err: errors.New("modprobe did not say what it would do")}
	for _, step := range steps {
		verb, object, _ := strings.Cut(SingleSpaced(step), " ")
		file, _, _ := strings.Cut(path.Base(strings.Fields(object + " -")[0]), ".ko")
		switch {
		case verb == "insmod" || verb == "builtin":
			if state = stateOf(true, "loadable"); foldModule(file) == name {
				return state, nil
			}
		case verb == "install" && (file == "true" || file == "false") && !strings.ContainsAny(object, ";&|`$"):
			state = stateOf(false, "not loadable, for an install rule")
		case verb == "install":
			return State{}, verdict.Advise("modprobe would run a command of its configuration, which may load it",
				"To bar a module, write: install "+name+" /bin/false.")
		case !strings.Contains(step, "ignoring bad line"):
			return State{}, unexpected("modprobe", step)
		}
	}
	return state, nil
}
