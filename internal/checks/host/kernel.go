package host

import (
	"errors"
	"strings"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/checks/host/facts"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

var (
	checkSysctlName = nameRule(`[\w-]+([./][\w@:+-]+)+`, `must be one parameter's name, such as "net.ipv4.ip_forward"`)
	checkModuleName = nameRule(`[\w-]+`, "must be one module's name, with no directory, wildcard or .ko")
)

func readSysctlBlock(b *args.Block, q *facts.Query) factBlock {
	name := b.Word("name", "The parameter, such as `net.ipv4.ip_forward`.").Required().Check(checkSysctlName).Value
	value := b.Text("value", "The value that it must have. Any run of white space counts as one space.")
	limits := readBounds(b, "value that it may have. If it holds several numbers, each must fit.")
	if args.AllAbsent(value, limits.least, limits.most) {
		b.Reject("This block asserts nothing. Set value, min or max.")
	}
	secret := strings.HasSuffix(name, "_key") || strings.HasSuffix(name, "_secret")

	fact := q.Sysctl(name)
	return factBlock{named("sysctl", name), func(in judging) {
		got, err := fact(in.answers)
		if errors.Is(err, facts.ErrMissing) {
			in.absent()
		}
		if errors.Is(err, facts.ErrMissing) || errors.Is(err, facts.ErrNotRegular) {
			in.judge(false, "a value", "no such parameter")
			return
		}
		if !in.told(err) {
			return
		}
		if value.Given() {
			in.equal(facts.SingleSpaced(value.Value), got, secret)
		}
		shown := verdict.Quote(got)
		if secret {
			shown = "another value"
		}
		limits.judge(in, strings.Split(got, " "), shown)
	}}
}

func readKernelModuleBlock(b *args.Block, q *facts.Query) factBlock {
	name := b.Word("name", "The module's name, in which `-` and `_` are the same.").Required().Check(checkModuleName).Value
	loaded := b.Bool("loaded", "Whether the module must be in the kernel now. One that is built in counts as loaded. "+
		"Defaults to `true`. With `loadable = false` it defaults to `false`, and with `loadable = true` it is not checked unless it is set.")
	loadable := b.Bool("loadable", "Whether `modprobe` must be able to load it. A module is not loadable if the kernel does not have it, "+
		"or if a rule such as `install cramfs /bin/false` bars it. `blacklist` alone does not bar it.")

	module := q.Module(name)
	var plan facts.Fact[facts.State]
	if loadable.Given() {
		plan = q.Loadable(name)
	}
	return factBlock{named("kernel_module", name), steadyState(!isFalse(loaded), func(in judging) {
		state, known := learn(in, module)
		if !known {
			return
		}
		if loaded.Given() || !loadable.Value {
			in.state(state, loaded.Or(loadable.Absent()), "loaded", "not loaded")
		}
		missing := plan == nil || judgeLoadable(in.about("loadable"), plan, loadable.Value)
		if state.No && missing {
			in.absent()
		}
	})}
}

// judgeLoadable reports whether the kernel is shown to have no such module.
func judgeLoadable(in judging, plan facts.Fact[facts.State], want bool) (missing bool) {
	state, err := plan(in.answers)
	switch {
	case errors.Is(err, facts.ErrMissing):
		in.judge(!want, "loadable", "no such module")
		return true
	case !in.told(err):
	case state.Text == "loadable" && !want:
		in.advise(false, "not loadable", state.Text, "To bar a module, put \"install NAME /bin/false\" in a file of /etc/modprobe.d.")
	default:
		in.state(state, want, "loadable", "not loadable")
	}
	return false
}
