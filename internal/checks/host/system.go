package host

import (
	"cmp"
	"strings"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/checks/host/facts"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/checks/host/versions"
)

// kernelArchitectures gives the kernel's words for those of Debian, Go and clouds.
var kernelArchitectures = map[string]string{"amd64": "x86_64", "arm64": "aarch64"}

func readSystemBlock(b *args.Block, q *facts.Query) factBlock {
	id := b.Word("os_id", "`ID` in `/etc/os-release`, such as `debian`, `ubuntu` or `amzn`.")
	version := args.Parse(b.Word("os_version", "`VERSION_ID` in `/etc/os-release`: a whole version such as `\"24.04\"`, or comparisons such as `\">= 9, < 10\"`."), versions.ParseConstraint).
		Check(func(c versions.Constraint) error { return c.Check(versions.Dpkg) })
	architecture := b.Word("architecture", "What `uname -m` prints. `amd64` is the same as `x86_64`, and `arm64` as `aarch64`.")
	hostname := b.Word("hostname", "What `uname -n` prints, in any letter case.")
	cpus := b.Int("min_cpus", "The least number of logical processors online.", 1, args.NoLimit)
	memory := b.Int("min_memory_mib", "The least `MemTotal` in MiB, which is a few percent below the memory that is installed.", 1, args.NoLimit)
	selinux := b.Choice("selinux", "SELinux's present mode.", "enforcing", "permissive", "disabled")
	cloudInit := b.Bool("cloud_init_done", "Whether cloud-init must have finished this boot. Having finished with errors satisfies neither value.")
	if args.AllAbsent(id, version, architecture, hostname, cpus, memory, selinux, cloudInit) {
		b.Reject("This block asserts nothing. Set an argument, such as os_id or min_cpus.")
	}

	sameWord := func(want string) func(judging, string) {
		return func(in judging, got string) { in.judge(strings.EqualFold(want, got), want, cmp.Or(got, "none")) }
	}
	atLeast := func(least args.Arg[int]) func(judging, int) {
		return func(in judging, got int) { in.between(least, args.Arg[int]{}, got) }
	}
	assertions := []func(judging){
		ifGiven(id, q.OSID, sameWord(id.Value)),
		ifGiven(version, q.OSVersion, func(in judging, got string) { judgeVersions(in, version.Value, versions.Dpkg, got) }),
		ifGiven(architecture, q.Architecture, sameWord(cmp.Or(kernelArchitectures[strings.ToLower(architecture.Value)], architecture.Value))),
		ifGiven(hostname, q.Hostname, sameWord(hostname.Value)),
		ifGiven(cpus, q.CPUs, atLeast(cpus)),
		ifGiven(memory, q.MemoryMiB, atLeast(memory)),
		ifGiven(selinux, q.SELinux, sameWord(selinux.Value)),
		ifGiven(cloudInit, q.CloudInit, func(in judging, got facts.State) { in.state(got, cloudInit.Value, "finished", "not finished") }),
	}
	return factBlock{"system", func(in judging) {
		for _, judge := range assertions {
			judge(in)
		}
	}}
}

// ifGiven asks for a fact and judges it, only if its argument is given.
func ifGiven[T any](arg args.Presence, ask func() facts.Fact[T], judge func(judging, T)) func(judging) {
	if !arg.Given() {
		return func(judging) {}
	}
	fact := ask()
	return func(in judging) {
		in = in.about(arg.Name())
		if value, known := learn(in, fact); known {
			judge(in, value)
		}
	}
}
