package host_test

import (
	"fmt"
	"net/http"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/lab"
)

func testPorts(s system) {
	s.shell(`setsid python3 -c '
import socket, time
kept = []
def bind(address, port, kind=socket.SOCK_STREAM, v6only=1):
    s = socket.socket(socket.AF_INET6 if ":" in address else socket.AF_INET, kind)
    if ":" in address: s.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY, v6only)
    s.bind((address, port)); kept.append(s); return s
bind("127.0.0.1", 7001).listen(); bind("::1", 7001).listen()
bind("::", 7002, v6only=0).listen(); bind("::", 7003).listen(); bind("0.0.0.0", 7004).listen()
bind("127.0.0.1", 7005).listen(); bind("::", 7005).listen(); bind("::ffff:127.0.0.2", 7006, v6only=0).listen()
bind("127.0.0.1", 7007).connect(("127.0.0.1", 7001))
bind("127.0.0.1", 7008, socket.SOCK_DGRAM).connect(("127.0.0.1", 7009)); bind("0.0.0.0", 7009, socket.SOCK_DGRAM)
time.sleep(1000)' >/dev/null 2>&1 &`)
	s.root.await(`port { number = 7009; protocol = "udp" }`)
	s.plain.holds(
		`port { number = 7001; address = "127.0.0.1"; loopback_only = true }`,
		`port { number = 7001; address = "[::1]" }`,
		`port { number = 7001; address = "0.0.0.0"; listening = false }`,
		`port { number = 7002; address = "0.0.0.0"; loopback_only = false }`,
		`port { number = 7003; address = "::" }`,
		`port { number = 7003; address = "127.0.0.1"; listening = false }`,
		`port { number = 7006; address = "127.0.0.2"; loopback_only = true }`,
		`port { number = 7007; listening = false }`,
		`port { number = 7008; protocol = "udp"; listening = false }`,
		`port { number = 7009; listening = false }`,
		`port { number = 700; listening = false }`,
	)
	a := s.plain
	a.fails(`port { number = 7007 }`, "port 7007/tcp want listening got not listening")
	a.fails(`port { number = 7007; loopback_only = true }`, "not listening")
	a.fails(`port { number = 7003; listening = false }`)
	a.fails(`port { number = 7003; address = "0.0.0.0" }`, "want 0.0.0.0 got ::")
	a.fails(`port { number = 7004; address = "127.0.0.1" }`, "want 127.0.0.1 got 0.0.0.0")
	a.fails(`port { number = 7004; address = "127.0.0.1"; listening = false }`)
	a.fails(`port { number = 7002; address = "127.0.0.1"; listening = false }`)
	a.fails(`port { number = 7005; loopback_only = true }`, "got 127.0.0.1, ::")
	a.fails(`port { number = 7001; loopback_only = false }`)

	c := s.copy()
	c.shell(`rm /bin/ss`)
	c.root.holds(`port { number = 7004; address = "0.0.0.0" }`, `port { number = 7003 }`, `port { number = 7007; listening = false }`)
	c.root.cannotTell(`port { number = 7002; address = "127.0.0.1"; listening = false }`, "Install iproute2")
}

func testNetwork(s system) {
	s.shell(`
		ip link add wire mtu 1400 type veth peer name wire2; ip link property add dev wire altname other-name
		ip link add loose type veth peer name unplugged
		for link in wire wire2 loose; do ip link set $link up; done
		ip addr add 198.51.100.10/24 dev wire; ip addr add 2001:db8::10/64 dev wire nodad
		ip addr add 203.0.113.1/24 dev loose; ip addr add 2001:db8:5::1/64 dev loose
		ip route add 192.0.2.0/26 via 198.51.100.1; ip route add 192.0.2.200 dev wire; ip route add blackhole 192.0.2.64/26
		ip route add 192.0.2.128/26 nexthop via 198.51.100.2 nexthop via 198.51.100.3
		ip route add 192.0.2.192/30 dev wire table 7; ip route add 2001:db8:1::/48 via 2001:db8::1
		ip route replace default via 198.51.100.1 metric 9999`)
	s.root.await(`interface { name = "wire"; up = true }`)
	for _, a := range []auditor{s.plain, s.busyBox().root} {
		a.holds(
			`interface { name = "wire"; up = true; mtu = 1400; addresses = ["198.51.100.10", "198.51.100.10/24", "2001:DB8:0::10/64"] }`,
			`interface { name = "lo"; up = true }`,
			`interface { name = "unplugged"; up = false }`,
			`interface { name = "wir"; exists = false }`,
			`route { destination = "192.0.2.0/26"; gateway = "198.51.100.1"; interface = "wire" }`,
			`route { destination = "192.0.2.200"; interface = "wire" }`,
			`route { destination = "Default"; gateway = "198.51.100.1" }`,
			`route { destination = "2001:db8:1::/48"; gateway = "2001:db8::1" }`,
			`route { destination = "192.0.2.0/26"; interface = "wire2"; exists = false }`,
			`route { destination = "192.0.2.0/27"; exists = false }`,
			`route { destination = "192.0.2.64/26"; exists = false }`,
			`route { destination = "192.0.2.192/30"; exists = false }`,
		)
		a.fails(`interface { name = "wire"; up = false; mtu = 1500; addresses = ["198.51.100.1", "198.51.100.10/25"] }`,
			"want down got up", "want 1500 got 1400", "want 198.51.100.1 got 198.51.100.10/24", "want 198.51.100.10/25")
		a.fails(`interface { name = "loose"; up = true; addresses = ["2001:db8:5::1"] }`, "no carrier", "want 2001:db8:5::1")
		a.fails(`interface { name = "loose"; up = false }`, "no carrier")
		a.fails(`route { destination = "192.0.2.0/26"; gateway = "198.51.100.10" }`, "want one via 198.51.100.10 got one via 198.51.100.1 dev wire")
		a.fails(`route { destination = "default"; exists = false }`)
		a.fails(`route { destination = "192.0.2.64/26" }`, "got none")
		a.check(`route { destination = "192.0.2.128/26"; gateway = "198.51.100.3"; exists = false }`).DoesNotPass()
	}
	s.plain.holds(`interface { name = "other-name"; mtu = 1400 }`, `route { destination = "192.0.2.128/26"; gateway = "198.51.100.3" }`)
	s.plain.fails(`route { destination = "192.0.2.0/26"; interface = "other-name"; exists = false }`, "dev wire")
	s.plain.fails(`route { destination = "203.0.113.0/24" }`, "link down")
}

func testBeside(s system) {
	behind := s.debian.NewMachine() // Only the Debian reaches it.
	listener := behind.Listen(80)
	go func() {
		_ = http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			_, _ = fmt.Fprintf(w, `{"echo": %q}`, r.Header.Get("X-Token"))
		}))
	}()
	behind.Drop(81)
	s.sudo.holds(
		`file { path = "/etc/shadow"; content { contains = ["root"] } }`,
		`http { url = "http://localhost/"; body { contains = ["nginx"] } }`,
		fmt.Sprintf(`http { url = "http://%s/"; body { json { path = "$.echo"; equals = "" } } }`, behind.IP),
		fmt.Sprintf(`connect { host = "%s"; port = 80 }`, behind.IP),
		fmt.Sprintf(`connect { host = "%s"; reachable = false }`, behind.HostPort(82)),
		`command { command = "id -un"; stdout { equals = "root" } }`,
	)
	s.plain.holds(`attempt_timeout = "3s"`, fmt.Sprintf(`connect { host = "%s"; reachable = false }`, behind.HostPort(81)),
		`user { name = "`+lab.PlainUser+`" }`)

	o := s.plain.check(
		`file { path = "/none" }`,
		`connect { host = "localhost"; port = 1 }`,
		`connect { host = "localhost:22"; reachable = false }`,
		`connect { host = "no-such-name.invalid:1"; reachable = false }`,
		`http { url = "http://localhost/none?key=query-value" }`,
		fmt.Sprintf(`http { url = "http://%s/"; secret_headers = { X-Token = "header-secret" }; body { equals = "x" } }`, behind.IP),
		`command { command = "echo from-a-pass" }`,
		`command { label = "migrations"; command = "echo $S from-a-failure && exit 3 # text-of-it"; secret_environment = { S = "command-secret" } }`,
		`command { command = "true"; working_dir = "/none" }`,
	).Fails("command migrations exit code want 0 got 3", "[secret] from-a-failure", "want 2xx got 404").
		Withholds("from-a-pass", "text-of-it", "command-secret", "header-secret", "query-value")
	wantFailed(s.t, o, "file /none", "connect localhost:1", "connect localhost:22", "connect no-such-name.invalid:1",
		"http http://localhost/none?key=... status", fmt.Sprintf("http http://%s/ body", behind.IP), "command migrations exit code", "command 3")
}
