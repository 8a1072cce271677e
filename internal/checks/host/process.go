package host

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/checks/host/facts"
)

type processBlock struct {
	least, most int // most is args.NoLimit if there is no bound.
	contain     []string
	processes   facts.Fact[facts.Processes]
	user        facts.Fact[facts.User] // Nil for any user.
}

var checkProcessName = nameRule(`[^/\x00][^\x00]*`, "must be a program's name, without its directory. To match a path, use args_contain")

func readProcessBlock(b *args.Block, q *facts.Query) factBlock {
	name := b.Word("name", "The whole name of the program or script, without its directory, or the first word of a title such as `gunicorn: master`.").Required().Check(checkProcessName)
	running := b.Bool("running", "Whether at least one must run, or none may.").Default(true)
	user := b.Word("user", "Counts only processes whose effective user has this name or number.").Check(checkOwner)
	least := b.Int("min_count", "The least number of processes that count. Defaults to 1.", 1, args.NoLimit)
	most := b.Int("max_count", "The greatest number of processes that count.", 1, args.NoLimit)
	contain := b.Strings("args_contain", "Counts only processes whose command line, with spaces between its words, holds each of these literal strings.")
	needPresence(running, least, most)
	needOrder(least, most)

	p := processBlock{contain: contain.Value, processes: q.Processes(name.Value)}
	if running.Value {
		p.least, p.most = least.Or(1), most.Or(args.NoLimit)
	}
	if uid, err := strconv.ParseInt(user.Value, 10, 64); err == nil {
		p.user = func(*facts.Answers) (facts.User, error) { return facts.User{UID: uid}, nil }
	} else if user.Check(checkAccountName).Given() {
		p.user = q.User(user.Value)
	}
	return factBlock{named("process", name.Value), p.judge}
}

func (p processBlock) judge(in judging) {
	all, known := learn(in, p.processes)
	if !known {
		return
	}
	var user facts.User
	if p.user != nil {
		if user, known = find(in.about("user"), p.user, true); !known {
			return
		}
	}
	count, doubt := 0, all.Doubt
	for _, process := range all.Seen {
		switch {
		case p.user != nil && process.UID != user.UID:
		case !slices.ContainsFunc(p.contain, func(text string) bool { return !strings.Contains(process.Arguments, text) }):
			count++
		case process.Partial:
			doubt = cmp.Or(doubt, errors.New("a process's command line could not be read to its end"))
		}
	}
	// Processes that were not seen could only raise the count.
	decided := count > p.most || count >= p.least && p.most == args.NoLimit
	if !decided && !in.told(doubt) {
		return
	}
	got := strconv.Itoa(count) + " running"
	if others := len(all.Seen) - count; others > 0 {
		got += ", and " + strconv.Itoa(others) + " with another user or other arguments"
	}
	in.judge(p.least <= count && count <= p.most, p.want(), got)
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
