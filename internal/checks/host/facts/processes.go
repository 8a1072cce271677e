package facts

import (
	_ "embed"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

const (
	maxKernelName = 15 // Bytes of a process's name that the kernel keeps.
	maxArguments  = 256 << 10
)

// Process is a process that is alive.
type Process struct {
	PID, Parent int
	UID         int64 // The effective one.
	// Stopped says that a signal such as SIGSTOP has halted it.
	Stopped bool
	// Arguments is the command line, with spaces between its words.
	Arguments string
	// Partial says that there may be more to Arguments.
	Partial bool

	name    string
	argv    []string
	zombie  bool
	threads int
}

// Processes is those of one name.
type Processes struct {
	Seen []Process
	// Perhaps have the name as an argument, where it may be that of a script that they run.
	Perhaps []Process
	// Doubt, if set, says why there may be others.
	Doubt error
}

// Processes finds processes by the name of their program. Zombies are left out,
// and so is all that serves only to gather facts.
func (q *Query) Processes(name string) Fact[Processes] {
	return derive(processTopic.ask(q, strconv.Itoa(maxArguments), ""), func(table processTable) (Processes, error) {
		found := Processes{Seen: table.byName[name], Perhaps: table.perhapsScripts[name], Doubt: table.doubt}
		if len(found.Seen) == 0 && strings.ContainsAny(name, " /") { // It may be part of a command line, given by mistake.
			found.Perhaps = slices.DeleteFunc(slices.Clone(table.all), func(p Process) bool { return !strings.Contains(p.Arguments, name) })
		}
		if found.Doubt == nil && len(name) > maxKernelName && table.cutNames[name[:maxKernelName]] {
			found.Doubt = errors.New("the kernel keeps 15 bytes of a name, and a process that begins alike does not show the rest")
		}
		return found, nil
	})
}

type processTable struct {
	all                    []Process
	byName, perhapsScripts map[string][]Process
	cutNames               map[string]bool
	doubt                  error
}

func newProcessTable() processTable {
	return processTable{byName: map[string][]Process{}, cutNames: map[string]bool{}, perhapsScripts: map[string][]Process{}}
}

var errHidden = verdict.Advise("other users' processes are hidden (hidepid)", sudoHint)

//go:embed scripts/processes.sh
var processesScript string

var processTopic = topic[processTable]{
	source: source{function: "list_processes", code: processesScript},
	read: func(r reply) ([]answer[processTable], error) {
		all := map[int]*Process{}
		table := newProcessTable()
		for len(r.records) > 0 {
			statuses, commands := r.next(), r.next()
			if statuses.status < 0 || statuses.status > 2 {
				return nil, statuses.failure("grep")
			}
			if commands.status != 0 && commands.status != 1 {
				return nil, record{status: commands.status}.failure("head")
			}
			denied, err := readStatuses(all, statuses)
			if err = errors.Join(err, readCommandLines(all, splitHeadings(commands.text, r.disguise))); err != nil {
				return nil, err
			}
			if denied {
				table.doubt = errHidden
			}
		}
		if len(all) == 0 {
			return nil, errors.New("/proc is not mounted")
		}
		if all[1] == nil {
			table.doubt = errHidden
		}
		ours := collectors(all)
		for pid, p := range all {
			// The first thread of a process that lives on shows as a zombie too.
			if !ours[pid] && (!p.zombie || p.threads > 1) {
				table.add(*p)
				table.all = append(table.all, *p)
			}
		}
		return only(table), nil
	},
}

// readStatuses reads lines such as "/proc/1/status:PPid:\t0". The kernel escapes
// a line end in a name. A process may end between one grep's line and the next.
func readStatuses(all map[int]*Process, output record) (denied bool, _ error) {
	for _, line := range output.lines() {
		if strings.HasPrefix(line, "grep: ") {
			denied = denied || !strings.Contains(line, "No such ")
			continue
		}
		pidText, entry, _ := strings.Cut(strings.TrimPrefix(line, "/proc/"), "/status:")
		field, value, _ := strings.Cut(entry, ":\t")
		pid, err := strconv.Atoi(pidText)
		p := all[pid]
		switch {
		case err != nil, p == nil && field != "Name":
			err = errGarbled
		case field == "Name":
			all[pid] = &Process{PID: pid, name: strings.NewReplacer(`\n`, "\n", `\\`, `\`).Replace(value), Partial: true}
		case field == "State":
			p.Stopped = strings.HasPrefix(value, "T")
			p.zombie = strings.HasPrefix(value, "Z") || strings.HasPrefix(value, "X")
		case field == "PPid":
			p.Parent, err = strconv.Atoi(value)
		case field == "Threads":
			p.threads, err = strconv.Atoi(value)
		case field == "Uid":
			_, rest, _ := strings.Cut(value, "\t")
			effective, _, _ := strings.Cut(rest, "\t")
			p.UID, err = strconv.ParseInt(effective, 10, 64)
		}
		if err != nil {
			return false, unexpected("grep", line)
		}
	}
	return denied, nil
}

func readCommandLines(all map[int]*Process, parts []string) error {
	for _, part := range parts {
		pidText, text, found := strings.Cut(strings.TrimPrefix(part, "/proc/"), "/cmdline"+headingEnd)
		pid, err := strconv.Atoi(pidText)
		p := all[pid]
		if !found || err != nil || p != nil && p.argv != nil {
			return errGarbled
		}
		if p != nil {
			p.argv = strings.Split(strings.TrimRight(text, "\x00"), "\x00")
			p.Arguments, p.Partial = strings.Join(p.argv, " "), len(text) >= maxArguments
		}
	}
	return nil
}

// collectors returns the processes of every gathering that is under way: its
// shells and their descendants, and the sudo and SSH server that serve its session.
func collectors(all map[int]*Process) map[int]bool {
	children := map[int][]int{}
	for pid, p := range all {
		children[p.Parent] = append(children[p.Parent], pid)
	}
	ours := map[int]bool{}
	var claim func(pid int)
	claim = func(pid int) {
		if !ours[pid] {
			ours[pid] = true
			for _, child := range children[pid] {
				claim(child)
			}
		}
	}
	for _, p := range all {
		if !slices.Equal(p.argv, collector) {
			continue
		}
		for pid := p.Parent; all[pid] != nil && !ours[pid]; pid = all[pid].Parent {
			if above := all[pid]; slices.Equal(above.argv, collector[:2]) {
				claim(pid)
			} else if above.name == "sudo" || above.isSSHSession() {
				ours[pid] = true
			} else {
				ours[pid] = above.name == "dropbear" // The session's own. Above it is the listener, which looks the same.
				break
			}
		}
	}
	return ours
}

// isSSHSession tells "sshd: root@notty" from "sshd: /usr/sbin/sshd -D [listener]".
func (p *Process) isSSHSession() bool {
	title, _, _ := strings.Cut(p.Arguments, " ")
	return (title == "sshd:" || title == "sshd-session:") && !strings.Contains(p.Arguments, "[listener]")
}
