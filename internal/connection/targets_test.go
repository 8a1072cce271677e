package connection_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/connection"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/checktest"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/lab"
)

// wantTargets compares each check's label, addresses and route, or its problems, with a text.
func wantTargets(t *testing.T, targetsOf func(connection.Reader) connection.Targets, cases map[string]string) {
	t.Helper()
	read := func(b *args.Block) connection.Targets {
		return targetsOf(connection.NewReader(b, connection.Defaults{Configured: true}))
	}
	for check, want := range cases {
		targets, reading := args.Read(checktest.Parse(t, args.Describe(read), check), read)
		got := fmt.Sprint(reading.Problems)
		if len(reading.Problems) == 0 {
			got = targets.Label("it")
			for _, target := range targets.List {
				got += " " + target.Address.String()
			}
			got += ", " + targets.Route.Describe(targets.List)
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s:\nwant %q\ngot  %q", check, want, got)
		}
	}
}

func TestTargetsOfANetworkCheck(t *testing.T) {
	const (
		pods    = "port = 80\npods {\nnamespace = \"shop\"\n%s\n}\n"
		cluster = `cluster { host = "api.test" }`
	)
	service := fmt.Sprintf(pods, `service = "front"`)
	wantTargets(t, func(r connection.Reader) connection.Targets { return r.ReadDialTargets(r.Port("port", "")) }, map[string]string{
		"port = 80\nhosts = [\"a\", \"A:80\", \"b:81\"]": "it on 2 hosts a:80 b:81, with no bastion",
		"host = \"a:1\"\nbastion { host = \"j\" }":       "it on a:1 a:1, through bastion j",
		`host = "a"`:                 "port is required",
		`port = 80`:                  "One of host and hosts",
		"hosts = []":                 "nothing to check",
		"host = \"a:1\"\n" + cluster: "without a pods block",

		service + cluster: "it on the pods of shop/front, by port-forward from",
		fmt.Sprintf(pods, `selector = "app=shop"`) + cluster: "it on pods app=shop in shop",
		fmt.Sprintf(pods, `selector = "a b"`) + cluster:      "must be a label selector",
		fmt.Sprintf(pods, `service = "Front"`) + cluster:     "must be a Kubernetes name",
		fmt.Sprintf(pods, "") + cluster:                      "one of service and selector",
		service:                                              "No Kubernetes cluster is chosen",
		service + "host = \"a\"\n" + cluster:                 "cannot be used with pods",
	})
	own := connection.Target{Name: "own"}
	own.Address.Host, own.Address.Port = "own", 443
	wantTargets(t, func(r connection.Reader) connection.Targets {
		targets, _ := r.ReadDialTargetsOr(own, "")
		return targets
	}, map[string]string{"": "it on own own:443", `host = "a"`: "it on a a:443"})
}

func TestTheClusterOfACheck(t *testing.T) {
	block := func(lines ...string) string { return "cluster {\n" + strings.Join(lines, "\n") + "\n}" }
	const host = `host = "api.test"`
	authority := lab.NewAuthority(t, "Test")
	wantTargets(t, func(r connection.Reader) connection.Targets { return r.ReadCluster().Targets() }, map[string]string{
		block(host, checktest.Setting("cluster_ca_certificate", authority.PEM)): "api.test",
		block():                          "needs one of host",
		block(`host = "ftp://api.test"`): "must be a URL",
		block(host, `in_cluster = true`): "with in_cluster = true",
		block(`host = "http://api.test"`, `token = "secret"`):                    "unencrypted",
		block(host, `cluster_ca_certificate = "ca.pem"`):                         "holds no PEM certificate",
		block(host, checktest.Setting("client_certificate", authority.PEM)):      "needs client_key",
		block(host, "exec {\ncommand = \"login\"\nenv = { A = \"b\" }\n}"):       "api.test",
		block(host, "exec {\ncommand = \"login\"\nargs = [\"--token=word\"]\n}"): "would be stored in state",
	})
}

func TestTargetsOfACheckThatLogsIn(t *testing.T) {
	winrm := func(lines string) string {
		return "host = \"a\"\nwinrm {\nuser = \"me\"\npassword = \"secret\"\n" + lines + "\n}"
	}
	wantTargets(t, func(r connection.Reader) connection.Targets {
		connection.ReadSudo(r.Block)
		targets, _ := r.ReadLoginTargetsOrWinRM()
		return targets
	}, map[string]string{
		`host = "a"`:                             "it on a a:22",
		"local = true":                           "it on this machine",
		"local = true\nhost = \"a\"":             "with local = true",
		"":                                       "One of host, hosts and local",
		"local = true\nsudo_user = \"a b\"":      "must be a user's name",
		winrm(""):                                "a:5986, over WinRM with no bastion",
		winrm("https = false"):                   "a:5985",
		winrm("https = false\nauth = \"basic\""): "unencrypted",
		winrm(`ca_cert_pem = "ca.pem"`):          "must hold certificates",
	})
}
