package kubernetes_test

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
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
	once("http", page+service+"sample { requests = 100 }").Holds()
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

func testPodThatIsMadeAgain(s site) {
	s.apply(lab.Workload("StatefulSet", "db", lab.PodSpec(lab.ServeHTTP, lab.ProbePort, ""), ""), pod("late", "exec sleep 1000", "", ""))
	s.Run(s.t, "port", "port = 8080"+s.pods(`selector = "app=db"`)+patient).Holds()
	wait := s.Start(s.t.Context(), s.t, "port", "port = 8080"+s.pods(`selector = "app"`)+patient)
	s.comesToSay("port", "port = 8080"+s.pods(`selector = "app"`), "connection refused")
	s.kubectl("delete", "pod/db-0")
	s.passes(s.object("StatefulSet", "db"))
	s.kubectl("delete", "pod/late")
	if passed := names(wait().Holds()); !slices.Equal(passed, []string{"db-0 #2"}) {
		s.t.Errorf("passed with %v", passed)
	}
}

// testTunnelIsKept runs alone, since it counts all of the API server's port-forwards.
func testTunnelIsKept(s site) {
	opened := func() (count int) {
		counter := regexp.MustCompile(`(?m)^apiserver_request_total\{.*subresource="portforward".*\} (\d+)$`)
		for _, found := range counter.FindAllStringSubmatch(s.kubectl("get", "--raw=/metrics"), -1) {
			n, err := strconv.Atoi(found[1])
			must(s.t, err)
			count += n
		}
		return count
	}
	before := opened()
	s.Run(s.t, "http", "url = \"http://web/missing\"\nmax_attempts = 10"+s.pods(`service = "web"`)+patient).Fails("404")
	if count := opened() - before; before == 0 || count > 6 {
		s.t.Errorf("10 attempts on 2 pods took %d port-forwards, after %d", count, before)
	}
}

// startCutResponse starts a request whose answer has no length, and never ends unless the port-forward is cut.
func startCutResponse(s site) func() checktest.Outcome {
	s.apply(pod("slow", `exec nc -ll -p 8081 -e sh -c 'printf "HTTP/1.0 200 OK\r\n\r\nall is well"; echo asked >/proc/1/fd/1; sleep 1000'`, "", ""))
	s.passes(s.object("Pod", "slow"))
	wait := s.Start(s.t.Context(), s.t, "http", "url = \"http://slow:8081/\"\nmax_attempts = 1"+s.pods(`selector = "app=slow"`)+checktest.Unhurried)
	s.cluster.Await(s.t, "asked", "--namespace", s.namespace, "logs", "slow")
	return wait
}
