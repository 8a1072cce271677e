package lab

import (
	"fmt"
	"strings"
)

// StartPrometheus starts a Prometheus that scrapes each host:port four times a second, and returns its URL.
func (m *Machine) StartPrometheus(targets ...string) string {
	m.t.Helper()
	dir, address := Dir(m.t), m.HostPort(m.FreePort())
	writeFile(m.t, dir+"/prometheus.yml", fmt.Sprintf(
		`scrape_configs: [{job_name: app, scrape_interval: 250ms, static_configs: [{targets: ["%s"]}]}]`, strings.Join(targets, `", "`)), 0o644)
	m.Start("Server is ready", "prometheus", "--config.file="+dir+"/prometheus.yml", "--storage.tsdb.path="+dir+"/data",
		"--web.listen-address="+address)
	return "http://" + address
}
