package host

import (
	"errors"
	"strings"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/checks/host/facts"
)

var (
	checkSysctlName = nameRule(`[\w-]+([./][\w@:+-]+)+`, `must be one parameter's name, such as "net.ipv4.ip_forward"`)
	checkModuleName = nameRule(`[\w-]+`, "must be one module's name, with no directory, wildcard or .ko")
)

func readSysctlBlock(b *args.Block, q *facts.Query) factBlock {
	name := b.Word("name", "The parameter, such as `net.ipv4.ip_forward`.").Required().Check(checkSysctlName).Value
	want := facts.SingleSpaced(b.Text("value", "Its value. Any run of white space is the same as one space.").Required().Value)

	fact := q.Sysctl(name)
	return factBlock{named("sysctl", name), func(in judging) {
		if got, err := fact(in.answers); errors.Is(err, facts.ErrMissing) || errors.Is(err, facts.ErrNotRegular) {
			in.judge(false, "a value", "no such parameter")
		} else if in.told(err) {
			in.equal(want, got, strings.HasSuffix(name, "_key") || strings.HasSuffix(name, "_secret"))
		}
	}}
}

func readKernelModuleBlock(b *args.Block, q *facts.Query) factBlock {
	name := b.Word("name", "The module's name, in which `-` and `_` are the same.").Required().Check(checkModuleName).Value
	loaded := b.Bool("loaded", "Whether it must be in the kernel. One that is built in counts as loaded.").Default(true)

	fact := q.Module(name)
	return factBlock{named("kernel_module", name), func(in judging) {
		if state, known := learn(in, fact); known {
			in.state(state, loaded.Value, "loaded", "not loaded")
		}
	}}
}
