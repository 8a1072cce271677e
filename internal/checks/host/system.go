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
	id := b.Word("os_id", "The distribution, as `ID` in `/etc/os-release` names it, such as `debian`, `ubuntu` or `amzn`.")
	version := args.Parse(b.Word("os_version", "The distribution's release, such as `\"24.04\"`, or comparisons such as `\">= 9, < 10\"`. "+
		"Only as many parts are compared as you write, so `\"12\"` matches Debian 12.5, and `\">= 12.6\"` does not."), versions.ParseConstraint).
		Check(func(c versions.Constraint) error { return c.Check(versions.Dpkg) })
	architecture := b.Word("architecture", "The processor's architecture, as `uname -m` prints it. "+
		"You may also write `amd64` for `x86_64`, and `arm64` for `aarch64`.")
	hostname := b.Word("hostname", "The host name, as `uname -n` prints it. Letter case is ignored.")
	cpus := b.Int("min_cpus", "The minimum number of logical CPUs that are online.", 1, args.NoLimit)
	memory := b.Int("min_memory_mib", "The minimum memory in MiB, by `MemTotal` in `/proc/meminfo`. "+
		"That is a few percent less than what is installed, so leave a margin.", 1, args.NoLimit)
	selinux := b.Choice("selinux", "The mode that SELinux must be in now.", "enforcing", "permissive", "disabled")
	cloudInit := b.Bool("cloud_init_done", "With `true`, cloud-init must have finished this boot with no errors and no warnings, "+
		"such as the one that it gives when it discards invalid user data. Deprecation notices are ignored. "+
		"With `false`, it must still be running, or not be in use.")
	accepted := args.ParseEach(b.Strings("cloud_init_accepted_warnings", "Regular expressions for cloud-init warnings that `cloud_init_done` "+
		"should accept, such as `[\"^Used fallback datasource\"]`. `cloud-init status --long` lists the warnings. Errors are never accepted."),
		parseWarningPattern)
	if cloudInit.Absent() || isFalse(cloudInit) {
		args.Forbid("without cloud_init_done = true", accepted)
	}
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
		ifGiven(version, q.OSVersion, func(in judging, got string) {
			if fits, err := version.Value.AllowsRelease(got); in.told(err) {
				in.judge(fits, version.Value.String(), got)
			}
		}),
		ifGiven(architecture, q.Architecture, sameWord(cmp.Or(kernelArchitectures[strings.ToLower(architecture.Value)], architecture.Value))),
		ifGiven(hostname, q.Hostname, sameWord(hostname.Value)),
		ifGiven(cpus, q.CPUs, atLeast(cpus)),
		ifGiven(memory, q.MemoryMiB, atLeast(memory)),
		ifGiven(selinux, q.SELinux, sameWord(selinux.Value)),
		ifGiven(cloudInit, q.CloudInit, func(in judging, got facts.CloudInit) { judgeCloudInit(in, got, cloudInit.Value, accepted.Value) }),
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
