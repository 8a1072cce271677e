package facts

import (
	_ "embed"
	"path"
	"regexp"
	"strings"
)

// Restarting returns the processes of a name that systemd is about to start again. A crashing
// program is absent for most of the time, so that its absence at first sight proves little.
// Without an answer from systemd there are none.
func (q *Query) Restarting(name string) Fact[[]Process] {
	return derive(restartingTopic.ask(q, "", ""), func(table processTable) ([]Process, error) { return table.byName[name], nil })
}

//go:embed scripts/restarting.sh
var restartingScript string

var execStart = regexp.MustCompile(`(?m)^ExecStart=\{ path=(.+?) ; argv\[\]=(.*) ; ignore_errors=`)

var restartingTopic = topic[processTable]{
	source: source{function: "list_restarting", code: restartingScript},
	read: func(r reply) ([]answer[processTable], error) {
		table := newProcessTable()
		for _, found := range execStart.FindAllStringSubmatch(r.next().text, -1) {
			table.add(Process{name: path.Base(found[1]), argv: strings.Fields(found[2]), Arguments: found[2]})
		}
		return only(table), nil
	},
}
