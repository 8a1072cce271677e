package bench

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/checks"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/kubeserver"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/lab"
)

// newPlainSite has hosts that run sshd and a web service.
func newPlainSite(b *testing.B, hosts int, body string) (site, *lab.Machine) {
	b.Helper()
	bastion := lab.NewDistantMachine(b, roundTrip)
	machine := bastion.NewMachine()
	serveText(machine.Listen(80), body)
	return site{bastion.StartSSHD().Login, machine.StartSSHD(manyLogins).Login, addressesOf(machine, hosts)}, machine
}

func directoryOf(b *testing.B, files int) string {
	b.Helper()
	dir := lab.Dir(b)
	for i := range files {
		path := filepath.Join(dir, fmt.Sprint(i/100), fmt.Sprint(i))
		must(b, os.MkdirAll(filepath.Dir(path), 0o755))
		must(b, os.WriteFile(path, []byte(each(numbered(50, "setting_%d"), "%s = "+path)), 0o644))
	}
	return dir
}

const (
	onAllHosts = "hosts = local.hosts\n"
	getsHealth = onAllHosts + "url = \"http://app/health\"\n"
)

func BenchmarkKinds(b *testing.B) {
	b.Run("none", func(b *testing.B) {
		inTurns(b, applying(b, "apply", peer(b, `resource "terraform_data" "it" {}`)))
	})
	for _, kind := range checks.Kinds {
		b.Run(kind.Name, func(b *testing.B) {
			if kind.Name == "kubernetes" {
				// For a real cluster, see BenchmarkKubernetes.
				measure(b, "provider \"validate\" {\n"+kubeserver.Start(b).ClusterBlock()+"}\n", kind.Name, "")
				return
			}
			s, machine := newPlainSite(b, 1, "ok")
			authority := lab.NewAuthority(b, "Bench")
			certificate := authority.Issue(s.hosts[0])
			serveText(tls.NewListener(machine.Listen(443), &tls.Config{Certificates: []tls.Certificate{certificate.TLS()}}), "ok")
			machine.StartNSD(map[string]string{"test": "@ NS ns\napp A 192.0.2.1"})
			machine.StartGRPCHealth(50051)
			measure(b, s.settings(), kind.Name, map[string]string{
				"http":     getsHealth,
				"port":     onAllHosts + "port = 80",
				"command":  onAllHosts + `command = "true"`,
				"host":     onAllHosts + `file { path = "/etc/passwd" }`,
				"suite":    onAllHosts + fmt.Sprintf("command = \"true\"\ndirectory = %q", directoryOf(b, 1)),
				"dns":      "servers = local.hosts\nname = \"app.test\"",
				"tls":      onAllHosts + authority.TLSBlock(),
				"grpc":     onAllHosts + "port = 50051\nplaintext = true",
				"database": onAllHosts + fmt.Sprintf("engine = \"postgres\"\nusername = \"app\"\n%s", startTrustingPostgres(machine, certificate, authority)),
			}[kind.Name])
		})
	}
}

// startTrustingPostgres asks for no password, since an action can give none. It returns the tls block.
func startTrustingPostgres(machine *lab.Machine, certificate lab.Certificate, authority *lab.Authority) string {
	machine.StartPostgres(lab.DatabaseOptions{Certificate: &certificate}).
		Admin(`DO $$ BEGIN EXECUTE format('COPY (VALUES (''host all all all trust'')) TO %L', current_setting('hba_file')); END $$;
			SELECT pg_reload_conf();`)
	return authority.TLSBlock()
}

func BenchmarkScaleBlocks(b *testing.B) {
	for _, count := range []int{1, 100, 1000, 5000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			s, _ := newPlainSite(b, 1, "")
			paths, err := filepath.Glob(directoryOf(b, count) + "/*/*")
			must(b, err)
			measure(b, s.settings(), "host", onAllHosts+each(paths, "file {\npath = %q\nmode = \"0644\"\ncontent { contains = [\"setting_49\"] }\n}"))
		})
	}
}

func BenchmarkScaleHosts(b *testing.B) {
	for _, check := range []struct {
		kind, arguments string
		counts          []int
	}{{"http", getsHealth, []int{100, 1000, 10_000}}, {"command", onAllHosts + `command = "true"`, []int{100, 1000}}} {
		for _, count := range check.counts {
			b.Run(fmt.Sprint(check.kind, "/", count), func(b *testing.B) {
				// Past 1,000 addresses, further ports stand for further hosts.
				s, machine := newPlainSite(b, min(count, 1000), "ok")
				addresses := s.hosts
				for port := 81; len(s.hosts) < count; port++ {
					serveText(machine.Listen(port), "ok")
					s.hosts = append(s.hosts, strings.Fields(each(addresses, fmt.Sprintf("%%s:%d", port)))...)
				}
				measure(b, s.settings(), check.kind, check.arguments)
			})
		}
	}
}

func BenchmarkScaleBody(b *testing.B) {
	const item = `{"name": "worker", "healthy": true, "load": 0.25},`
	for _, c := range []struct{ mebibytes, hosts int }{{1, 1}, {16, 1}, {1, 100}} {
		b.Run(fmt.Sprintf("%dMiB/hosts=%d", c.mebibytes, c.hosts), func(b *testing.B) {
			s, _ := newPlainSite(b, c.hosts, "["+strings.Repeat(item, c.mebibytes<<20/len(item)-1)+`{"healthy": true}]`)
			measure(b, s.settings(), "http",
				getsHealth+"attempt_timeout = \"1m\"\nbody {\nnot_contains = [\"error\"]\njson {\npath = \"$[*].healthy\"\nequals = true\n}\n}")
		})
	}
}

func BenchmarkScaleSuite(b *testing.B) {
	for _, count := range []int{1000, 10_000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			s, _ := newPlainSite(b, 1, "")
			measure(b, s.settings(), "suite", onAllHosts+fmt.Sprintf("command = \"true\"\ndirectory = %q", directoryOf(b, count)))
		})
	}
}

func BenchmarkScaleBusyHost(b *testing.B) {
	for _, processes := range []int{500, 5000} {
		sockets := 10 * processes
		b.Run(fmt.Sprintf("processes=%d/sockets=%d", processes, sockets), func(b *testing.B) {
			s, machine := newPlainSite(b, 1, "")
			machine.Start("started", "sh", "-c", fmt.Sprintf("for i in $(seq %d); do sleep 3600 & done; echo started; wait", processes))
			for i := range sockets / 2 / heldAtOnce {
				holdConnections(b, machine, 1000+i)
			}
			measure(b, s.settings(), "host", onAllHosts+fmt.Sprintf("process {\nname = \"sleep\"\nmin_count = %d\n}\nport { number = 80 }", processes))
		})
	}
}

// heldAtOnce connections fit in a listener's backlog, and in one process's files.
const heldAtOnce = 500

// holdConnections leaves connections within a machine to a process of their own. Each is two sockets.
func holdConnections(b *testing.B, machine *lab.Machine, port int) {
	b.Helper()
	machine.Listen(port)
	holder := machine.Command("sleep", "3600")
	for range heldAtOnce {
		conn, err := machine.Dial("tcp", fmt.Sprint("127.0.0.1:", port), time.Minute)
		must(b, err)
		file, err := conn.(*net.TCPConn).File() //nolint:forcetypeassert // It was dialled as one.
		must(b, errors.Join(err, conn.Close()))
		defer file.Close()
		holder.ExtraFiles = append(holder.ExtraFiles, file)
	}
	must(b, holder.Start())
	b.Cleanup(func() { _, _ = holder.Process.Kill(), holder.Wait() })
}

func BenchmarkWaiting(b *testing.B) {
	for _, firewall := range firewalls {
		for _, hosts := range []int{1, 100} {
			b.Run(fmt.Sprintf("%s/hosts=%d", firewall.name, hosts), func(b *testing.B) {
				s, machine := newPlainSite(b, hosts, "")
				firewall.shut(machine, 80)
				p := newMetered(b, s.settings()+"resource \"validate_http\" \"it\" {\n"+getsHealth+"timeout = \"20s\"\n}")
				var waited float64
				for b.Loop() {
					waited += timed(func() { p.ApplyFails("within 20s") }).Seconds()
				}
				cpu, peak := p.takeUsage(b)
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(100*cpu.Seconds()/waited, "%-of-a-core")
				b.ReportMetric(peak, "provider-MiB")
			})
		}
	}
}
