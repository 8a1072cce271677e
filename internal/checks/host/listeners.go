package host

import (
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/checks/host/facts"
)

// portRange includes both ends.
type portRange struct{ first, last int }

func parsePortRange(text string) (portRange, error) {
	from, to, isRange := strings.Cut(text, "-")
	if !isRange {
		to = from
	}
	first, firstErr := strconv.ParseUint(strings.TrimSpace(from), 10, 16)
	last, lastErr := strconv.ParseUint(strings.TrimSpace(to), 10, 16)
	if firstErr != nil || lastErr != nil || first == 0 || first > last {
		return portRange{}, errors.New(`must be a port from 1 to 65535, or a range such as "60000-61000"`)
	}
	return portRange{int(first), int(last)}, nil
}

func (r portRange) String() string {
	if r.first == r.last {
		return strconv.Itoa(r.first)
	}
	return strconv.Itoa(r.first) + "-" + strconv.Itoa(r.last)
}

func readListenersBlock(b *args.Block, q *facts.Query) factBlock {
	var given []args.Presence
	var assertions []func(judging)
	for _, protocol := range []string{"tcp", "udp"} {
		allowed := args.ParseEach(b.List("only_"+protocol, "The only "+strings.ToUpper(protocol)+" ports that may listen beyond loopback, "+
			"as numbers or ranges: `[22, 443, \"60000-61000\"]`. They need not listen. `[]` allows none."), parsePortRange)
		ask := func() facts.Fact[map[int][]facts.Listener] { return q.AllListeners(protocol) }
		given, assertions = append(given, allowed), append(assertions, ifGiven(allowed, ask, func(in judging, byPort map[int][]facts.Listener) {
			judgeListeners(in, allowed.Value, byPort)
		}))
	}
	if args.AllAbsent(given...) {
		b.Reject("This block asserts nothing. Set only_tcp or only_udp.")
	}
	return factBlock{"listeners", steady(activity(false), func(in judging) {
		for _, judge := range assertions {
			judge(in)
		}
	})}
}

// judgeListeners counts a listener whose interface is not known as exposed.
func judgeListeners(in judging, allowed []portRange, byPort map[int][]facts.Listener) {
	var others []string
	for _, port := range slices.Sorted(maps.Keys(byPort)) {
		isAllowed := slices.ContainsFunc(allowed, func(r portRange) bool { return r.first <= port && port <= r.last })
		if !isAllowed && slices.ContainsFunc(byPort[port], facts.Listener.Exposed) {
			others = append(others, strconv.Itoa(port))
		}
	}
	want := "none"
	if len(allowed) > 0 {
		want = "none but " + someOf(allowed, portRange.String)
	}
	in.advise(len(others) == 0, want, listed(others), "On the host, ss -lntup shows which program has each port.")
}
