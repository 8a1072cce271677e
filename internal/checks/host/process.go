package host

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/checks/host/facts"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

type processBlock struct {
	least, most int // most is args.NoLimit if there is no bound.
	contain     []string
	processes   facts.Fact[facts.Processes]
	user        facts.Fact[facts.User]      // Nil for any user.
	restarting  facts.Fact[[]facts.Process] // Nil unless none may run.
}

var checkProcessName = nameRule(`[^/\x00][^\x00]*`,
	"must be a program's name, without its directory. To match a path, use args_contain")

func readProcessBlock(b *args.Block, q *facts.Query) factBlock {
	name := b.Word("name", "The full name of the program or script, without its directory. For a process that sets its own title, "+
		"such as `gunicorn: master`, use the first word.").Required().Check(checkProcessName)
	running := b.Bool("running", "With `true`, at least one such process must run. With `false`, none may, and if the check has "+
		"seen one, it must stay gone for 15 seconds. "+
		"A process that has been halted, as by SIGSTOP, makes the check fail either way.").Default(true)
	user := b.Word("user", "Counts only the processes that run as this user, given by name or number.").Check(checkOwner)
	least := b.Int("min_count", "The minimum number of matching processes. Defaults to 1.", 1, args.NoLimit)
	most := b.Int("max_count", "The maximum number of matching processes.", 1, args.NoLimit)
	contain := b.Strings("args_contain", "Counts only the processes whose command line contains each of these strings. "+
		"The command line's words are joined by single spaces.")
	needPresence(running, least, most)
	needOrder(least, most)
	if name.Given() && isFalse(running) && strings.ContainsAny(name.Value, "*?|^") {
		name.Reject("looks like a pattern, but must be one whole name, so running = false would always pass. Write a block for each name.")
	}

	p := processBlock{contain: contain.Value, processes: q.Processes(name.Value)}
	if running.Value {
		p.least, p.most = least.Or(1), most.Or(args.NoLimit)
	} else {
		p.restarting = q.Restarting(name.Value)
	}
	if uid, err := strconv.ParseInt(user.Value, 10, 64); err == nil {
		p.user = func(*facts.Answers) (facts.User, error) { return facts.User{UID: uid}, nil }
	} else if user.Check(checkAccountName).Given() {
		p.user = q.User(user.Value)
	}
	return factBlock{named("process", name.Value), steady(activity(running.Value), p.judge)}
}

var (
	errPartialArguments = errors.New("a process's command line could not be read to its end")
	errPerhapsScript    = verdict.Advise("another program has this name among its arguments, and may be running it as a script",
		"Set name to the program or interpreter alone, and put the script in args_contain.")
)

func (p processBlock) judge(in judging) {
	all, known := learn(in, p.processes)
	if !known {
		return
	}
	if len(all.Seen) == 0 && p.isAboutToStart(in.answers) {
		in.advise(false, "none", "none at this moment, but systemd is about to start one",
			"Stop its service, which may be crashing again and again.")
		return
	}
	if len(all.Seen) == 0 && len(all.Perhaps) == 0 && all.Doubt == nil {
		in.absent()
	}
	var user facts.User
	if p.user != nil {
		if user, known = find(in.about("user"), p.user, true); !known {
			return
		}
	}
	matching, partial := p.filter(all.Seen, user)
	doubt := cmp.Or(all.Doubt, partial)
	if perhaps, partial := p.filter(all.Perhaps, user); len(perhaps) > 0 || partial != nil {
		doubt = cmp.Or(doubt, error(errPerhapsScript))
	}
	count := len(matching)
	working := slices.DeleteFunc(matching, func(process facts.Process) bool { return process.Stopped })
	// Processes that were not seen could only raise the count.
	decided := count > p.most || len(working) >= p.least && p.most == args.NoLimit
	if !decided && !in.told(doubt) {
		return
	}
	got := strconv.Itoa(len(working)) + " running"
	if halted := count - len(working); halted > 0 {
		got += ", and " + strconv.Itoa(halted) + " halted by a signal"
	}
	if others := len(all.Seen) - count; others > 0 {
		got += ", and " + strconv.Itoa(others) + " with another user or other arguments"
	}
	if count > p.most {
		in.distrust()
	}
	in.judge(p.least <= len(working) && count <= p.most, p.want(), got)
	if p.least > 0 {
		judgeSameInstance(in, instances(working, all.Seen))
	}
}

func (p processBlock) isAboutToStart(answers *facts.Answers) bool {
	if p.restarting == nil {
		return false
	}
	coming, _ := p.restarting(answers)
	return slices.ContainsFunc(coming, p.hasArguments)
}

func (p processBlock) hasArguments(process facts.Process) bool {
	return !slices.ContainsFunc(p.contain, func(text string) bool { return !strings.Contains(process.Arguments, text) })
}

// filter returns the processes that count, and why there may be more.
func (p processBlock) filter(all []facts.Process, user facts.User) (matching []facts.Process, doubt error) {
	for _, process := range all {
		switch {
		case p.user != nil && process.UID != user.UID:
		case p.hasArguments(process):
			matching = append(matching, process)
		case process.Partial:
			doubt = errPartialArguments
		}
	}
	return matching, doubt
}

// instances names workers after their master, which replaces them without being restarted.
func instances(processes, sameName []facts.Process) (ids []string) {
	masters := make(map[int]bool, len(sameName))
	for _, process := range sameName {
		masters[process.PID] = true
	}
	for _, process := range processes {
		if ids = append(ids, strconv.Itoa(process.PID)); masters[process.Parent] {
			ids = append(ids, strconv.Itoa(process.Parent))
		}
	}
	return ids
}

func (p processBlock) want() string {
	switch p.most {
	case 0:
		return "none"
	case p.least:
		return strconv.Itoa(p.least)
	case args.NoLimit:
		return "at least " + strconv.Itoa(p.least)
	}
	return strconv.Itoa(p.least) + " to " + strconv.Itoa(p.most)
}
