package lab

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// AnyPort makes a rule apply to all TCP and UDP ports.
const AnyPort = 0

const tcpAndUDP = "{ tcp, udp }"

// Rule is an nftables rule, in force until it is removed or the test ends. On the workstation it applies to
// loopback; on other machines only to what comes from outside.
type Rule struct {
	machine *Machine
	table   string
	removal sync.Once
}

// Drop discards TCP and UDP packets that arrive for a port.
func (m *Machine) Drop(port int) *Rule {
	m.t.Helper()
	return m.addRule(chain("input", 0, m.arriving(tcpAndUDP, port)+" counter drop"))
}

// Reject answers TCP packets for a port with a reset, and UDP packets with "port unreachable".
func (m *Machine) Reject(port int) *Rule {
	m.t.Helper()
	return m.addRule(chain("input", 0,
		m.arriving("tcp", port)+" counter reject with tcp reset",
		m.arriving("udp", port)+" counter reject"))
}

// LimitConnections rejects TCP connections to a port beyond so many in a burst, or twice as many a minute, much as "ufw limit" does.
func (m *Machine) LimitConnections(port, burst int) *Rule {
	m.t.Helper()
	limit := fmt.Sprintf(" tcp flags & (syn | ack) == syn limit rate over %d/minute burst %d packets counter reject", 2*burst, burst)
	return m.addRule(chain("input", 0, m.arriving("tcp", port)+limit))
}

// Rotate hands each new connection, or datagram, for a port to the next of some other ports, as a load balancer would.
func (m *Machine) Rotate(port int, backends ...int) *Rule {
	m.t.Helper()
	turns := make([]string, len(backends))
	for i, backend := range backends {
		turns[i] = fmt.Sprint(i, " : ", backend)
	}
	return m.addRule(fmt.Sprintf("chain rotate {\ntype nat hook prerouting priority -100;\n"+
		"%s counter redirect to :numgen inc mod %d map { %s }\n}\n",
		m.arriving(tcpAndUDP, port), len(backends), strings.Join(turns, ", ")))
}

// Silence discards all TCP and UDP, in both directions and on open connections too. Address resolution goes on,
// as it would behind a router, so that others see silence and not "no route to host".
func (m *Machine) Silence() *Rule {
	m.t.Helper()
	return m.addRule(chain("input", 0, m.arriving(tcpAndUDP, AnyPort)+" counter drop") +
		chain("output", 0, "oif != lo meta l4proto "+tcpAndUDP+" drop"))
}

// CountPackets counts TCP and UDP packets that arrive for a port, also those that another rule discards.
func (m *Machine) CountPackets(port int) *Rule {
	m.t.Helper()
	return m.addRule(chain("input", -1, m.arriving(tcpAndUDP, port)+" counter"))
}

// CountConnections counts TCP SYN packets that arrive for a port. One that is dropped comes, and counts, again.
func (m *Machine) CountConnections(port int) *Rule {
	m.t.Helper()
	return m.addRule(chain("input", -1, m.arriving("tcp", port)+" tcp flags & (syn | ack) == syn counter"))
}

var packetCounter = regexp.MustCompile(`counter packets (\d+)`)

// Count returns how many arriving packets the rule has matched.
func (r *Rule) Count() int {
	r.machine.t.Helper()
	total := 0
	for _, match := range packetCounter.FindAllStringSubmatch(r.machine.Run("nft", "list table "+r.table), -1) {
		n, err := strconv.Atoi(match[1])
		must(r.machine.t, err)
		total += n
	}
	return total
}

// Remove ends the rule.
func (r *Rule) Remove() {
	r.machine.t.Helper()
	r.removal.Do(func() { r.machine.Run("nft", "delete table "+r.table) })
}

func (m *Machine) addRule(chains string) *Rule {
	m.t.Helper()
	NeedIsolation(m.t)
	rule := &Rule{machine: m, table: fmt.Sprintf("inet rule%d", serial.Add(1))}
	m.Run("nft", fmt.Sprintf("table %s {\n%s}", rule.table, chains))
	m.t.Cleanup(rule.Remove)
	return rule
}

func (m *Machine) arriving(protocols string, port int) string {
	m.t.Helper()
	match := "meta l4proto " + protocols
	if m.namespace != "" {
		match = "iif != lo " + match
	} else if port == AnyPort {
		m.t.Fatal("a rule for all of the workstation's ports would affect other tests")
	}
	if port != AnyPort {
		match += fmt.Sprintf(" th dport %d", port)
	}
	return match
}

func chain(hook string, priority int, rules ...string) string {
	return fmt.Sprintf("chain %[1]s {\ntype filter hook %[1]s priority %[2]d;\n%[3]s\n}\n", hook, priority, strings.Join(rules, "\n"))
}
