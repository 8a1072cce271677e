package kubernetes_test

import (
	"fmt"
	"slices"
	"strings"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/checktest"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/lab"
)

func (s site) pods(lines ...string) string {
	return fmt.Sprintf("\npods {\nnamespace = %q\n%s\n}\n", s.namespace, strings.Join(lines, "\n"))
}

func names(outcome checktest.Outcome) (names []string) {
	for _, host := range outcome.Hosts {
		names = append(names, host.Name)
	}
	return names
}

func testPortForward(s site) {
	// Port 7000 accepts and stays silent, 7001 echoes, and 6379 is enough of a Redis.
	s.apply(lab.Service("web", "ClusterIP"), deployment("web", `nc -ll -p 7000 -e sleep 1000 & nc -ll -p 7001 -e cat & `+
		`nc -ll -p 6379 -e sh -c 'while read -r line; do case $line in PING*) printf "+PONG\r\n";; esac; done' & `+lab.ServeHTTP, lab.ProbePort, 2))
	service, labelled := s.pods(`service = "web"`, "min_count = 2"), s.pods(`selector = "app=web"`)
	once := func(kind, config string) checktest.Outcome { return s.Once(s.t, kind, config+checktest.Unhurried) }
	const page = "url = \"http://shop.example.test/\"\nbody { contains = [\"ready\"] }"
	if outcome := s.Run(s.t, "http", page+service+patient).Holds(); len(outcome.Hosts) != 2 {
		s.t.Errorf("examined %v", names(outcome))
	}
	once("http", `url = "http://shop.example.test/missing"`+service).Fails("2 of 2 hosts", "want 2xx got 404", "port-forward")
	once("http", `url = "http://shop.example.test:8080/"`+service).DoesNotPass("the Service has no TCP port 8080, only [80]")
	once("http", page+s.pods(`service = "wbe"`)).DoesNotPass("the Service does not exist")
	once("http", page+s.pods(`selector = "app=wbe"`)).DoesNotPass("found 0 pods")
	once("http", page+s.pods(`service = "web"`, "min_count = 3")).DoesNotPass("found 2 pods, and min_count is 3")

	once("port", "port = 80"+service).Holds()
	once("port", "port = 7000"+labelled).Holds()
	once("port", "port = 7001\nsend = \"hello\\n\"\nresponse { contains = [\"hello\"] }"+labelled).Holds()
	once("database", "engine = \"redis\"\nplaintext = true"+labelled).Holds()
	once("tls", "port = 7001"+labelled).DoesNotPass().Withholds("refused")

	for _, closed := range [][2]string{
		{"port", "port = 9"},
		{"port", "port = 9\nsend = \"hello\""},
		{"port", "port = 9\nresponse { not_contains = [\"error\"] }"},
		{"http", `url = "http://shop.example.test:9/"`},
		{"tls", "port = 9"},
		{"grpc", "port = 9\nplaintext = true"},
		{"database", "engine = \"redis\"\nport = 9\nplaintext = true"},
		{"database", "engine = \"postgres\"\nusername = \"app\"\nport = 9\nplaintext = true"},
		{"database", "engine = \"mysql\"\nusername = \"app\"\nport = 9\nplaintext = true"},
	} {
		once(closed[0], closed[1]+labelled).Fails("connection refused")
	}
	lister := s.account("lister", "{apiGroups: [''], resources: [pods], verbs: [list]}")
	once("port", "port = 8080"+labelled+lister).CannotTell("403 Forbidden", "pods/portforward")
	forwarder := s.account("forwarder", "{apiGroups: [''], resources: [pods], verbs: [list]}, {apiGroups: [''], resources: [services], verbs: [get]}, "+
		"{apiGroups: [''], resources: [pods/portforward], verbs: [create]}")
	s.Run(s.t, "http", page+service+forwarder+patient).Holds()
}

func testPodsAreFollowed(s site) {
	release := func(version string) string {
		return deployment("web", "sleep 1; echo "+version+" >/www/index.html; "+lab.ServeHTTP, lab.ProbePort, 2)
	}
	serves := func(version string) string {
		return fmt.Sprintf("url = \"http://web/\"\nbody { contains = [%q] }", version) + s.pods(`service = "web"`, "min_count = 2") + patient
	}
	s.apply(release("one"), lab.Service("web", "ClusterIP"))
	old := names(s.Run(s.t, "http", serves("one")).Holds())
	wait := s.Start(s.t.Context(), s.t, "http", serves("two"))
	s.apply(release("two"))
	if now := names(wait().Holds()); len(now) != 2 || slices.ContainsFunc(now, func(name string) bool { return slices.Contains(old, name) }) {
		s.t.Errorf("passed with the pods %v, after %v", now, old)
	}
	s.apply(pod("stuck", lab.ServeHTTP, "", "nodeSelector: {disk: none}"))
	s.comesToSay("port", "port = 8080"+s.pods(`selector = "app"`), "stuck", "unschedulable")
}
