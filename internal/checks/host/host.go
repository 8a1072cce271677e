// Package host is validate_host.
package host

import (
	"fmt"
	"slices"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/checks/host/facts"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/checks/http"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/checks/port"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/connection"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/shell"
)

// Kind is validate_host.
var Kind = engine.Kind{
	Name: "host",
	Doc: "Audits Linux hosts over SSH, or this machine: files, packages, services, ports, users and more. " +
		"Nothing is installed on a host, and one execution of its shell gathers the facts for all blocks.",
	Observed: []*args.Field{
		{Name: "failed", Type: args.StringList, Doc: "The first 100 assertions that did not hold or could not be told, and were not waived, " +
			"such as `file /etc/hosts mode`. One with a label is written as `LABEL: file /etc/hosts mode`."},
		{Name: "waived", Type: args.StringList, Doc: "The first 100 assertions that did not pass but were waived, written as in `failed`."},
		{Name: "skipped", Type: args.StringList, Doc: "The first 100 blocks that `if_present` skipped, written as in `failed`."},
	},
	Read: read,
}

// hostBlocks lists the blocks that are judged on gathered facts.
var hostBlocks = []struct {
	name, doc string
	read      func(*args.Block, *facts.Query) factBlock
}{
	{
		"file", "A file, directory or link. Links are followed, except by `type = \"symlink\"` and `link_target`.",
		readFileBlock,
	},
	{"files", "All the files that match some patterns: how many there are, and what must be true of each.", readFilesBlock},
	{"setting", "One setting of `sshd` or `ssh` as the program reports it, or one key in a configuration file.", readSettingBlock},
	{"package", "A package of dpkg, rpm, apk or pacman, or of pip, npm or gem.", readPackageBlock},
	{"service", "A service of systemd, OpenRC or SysV init.", readServiceBlock},
	{
		"port", "A port that the host listens on, over IPv4 or IPv6. To see whether it can be reached, use `connect` or `validate_port`.",
		readPortBlock,
	},
	{"listeners", "All the ports that the host listens on beyond loopback.", readListenersBlock},
	{"firewall", "A chain of the firewall that is in force, in nftables and iptables. It needs root.", readFirewallBlock},
	{"container", "A container of Docker or podman, as seen by the user that the check runs as.", readContainerBlock},
	{
		"process", "The running processes with one name, including those in containers. Zombies and the check's own processes do not count.",
		readProcessBlock,
	},
	{"user", "A user account, either local or from a directory such as LDAP.", readUserBlock},
	{"users", "All the local accounts in `/etc/passwd`. Password hashes never leave the host.", readUsersBlock},
	{"group", "A group, either local or from a directory such as LDAP.", readGroupBlock},
	{"mount", "A file system that is mounted now, and is not hidden under another mount.", readMountBlock},
	{"sysctl", "A parameter of the running kernel.", readSysctlBlock},
	{"kernel_module", "A module of the running kernel.", readKernelModuleBlock},
	{"interface", "A network interface. The host needs `ip`, from iproute2 or BusyBox.", readInterfaceBlock},
	{"route", "An entry of the main routing table. The host needs `ip`, from iproute2 or BusyBox.", readRouteBlock},
	{"cron", "A job that cron runs, from a user's crontab, `/etc/crontab` or `/etc/cron.d`.", readCronBlock},
	{
		"certificate", "The first certificate in a PEM or DER file. Its chain is not verified: `validate_tls` does that for one that is served.",
		readCertificateBlock,
	},
	{"system", "The operating system and the machine.", readSystemBlock},
}

// hostCheck is all that is wanted of a host.
type hostCheck struct {
	sudo     shell.Sudo
	query    facts.Query
	blocks   []factBlock
	connects []connectBlock
	requests []http.Check
	commands []commandBlock
	// controls has an entry for each of the blocks, connects, requests and commands, in that order.
	controls []control
	order    []int // The indexes of controls, as findings are reported.
	// ownTimeouts is set if an attempt is as long as the whole check, for the sake
	// of its commands. All else then keeps to the usual length.
	ownTimeouts bool
	// commandsLast keeps the commands' processes from being counted, and a wrong
	// sudo password from being tried so often that the account is locked.
	commandsLast bool
}

func read(s engine.Config) engine.Spec {
	targets := s.ReadLoginTargets()
	h := &hostCheck{sudo: connection.ReadSudo(s.Block)}
	h.commandsLast = h.sudo.Password != ""
	var all []args.Presence
	for _, kind := range hostBlocks {
		blocks := readBlocks(h, s.Block, kind.name, kind.doc, func(b *args.Block, c control) factBlock {
			block := kind.read(b, &h.query)
			if c.ifPresent && isPattern(block.subject) && kind.name != "files" && kind.name != "setting" {
				b.Reject("With if_present, this block would always be skipped, since its path or name is not a pattern. Use a files block.")
			}
			return block
		})
		h.blocks, all = append(h.blocks, blocks.Value...), append(all, blocks)
		h.commandsLast = h.commandsLast || kind.name == "process" && blocks.Given()
	}
	const dialled = " It is made from the checked host, so `localhost` is that host, whose SSH server must allow TCP forwarding."
	connects := readBlocks(h, s.Block, "connect", "A TCP connection."+dialled, readConnectBlock)
	requests := readBlocks(h, s.Block, "http", "An HTTP request."+dialled, readHTTPBlock)
	commands := readBlocks(h, s.Block, "command", "A command. Several run at once, so none may depend on another.", readCommandBlock)
	h.connects, h.requests, h.commands = connects.Value, requests.Value, commands.Value
	h.order = reportOrder(h.controls)

	if args.AllAbsent(append(all, connects, requests, commands)...) {
		s.Reject("This check asserts nothing. Add a block, such as file, package or service.")
	}
	if count := len(h.controls); count > args.MaxBlocks {
		s.Reject(fmt.Sprintf("This check has %d blocks, and the limit is %d. Split them among several checks.", count, args.MaxBlocks))
	}
	if slices.ContainsFunc(h.connects, func(c connectBlock) bool { return !c.reachable }) {
		port.NeedSilence(s.AttemptTimeout)
	}
	spec := engine.Spec{Label: targets.Label("audit"), Targets: targets, LongAttempts: len(h.commands) > 0, NewProbe: h.newProbe}
	h.ownTimeouts = spec.LongAttempts && s.AttemptTimeout.Absent()
	return spec
}

// readBlocks reads the blocks of one type, with the arguments that every block has.
func readBlocks[T any](h *hostCheck, parent *args.Block, name, doc string, read func(*args.Block, control) T) args.Arg[[]T] {
	return args.Many(parent, name, doc, func(b *args.Block) T {
		c := readControl(b, name)
		h.controls = append(h.controls, c)
		return read(b, c)
	})
}
