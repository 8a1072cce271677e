package host_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/lab"
)

// oddity is one way in which a crontab may differ from the usual. In a command, $f is the file and $u its user.
type oddity struct {
	above, below, command string
	harmless              bool // Then the check must pass wherever the job runs.
}

var cronOddities = []oddity{
	{harmless: true},
	{command: `chmod 644 $f`, harmless: true},
	{command: `chmod 755 $f`, harmless: true},
	{command: `chmod 400 $f`, harmless: true},
	{command: `chmod 664 $f`, harmless: true},
	{command: `chmod 2600 $f`, harmless: true},
	{command: `chmod 200 $f`, harmless: true},
	{command: `chown root $f`, harmless: true},
	{command: `chown daemon $f`, harmless: true},
	{command: `chown $u $f`, harmless: true},
	{command: `ln $f /srv/hard-$u`, harmless: true},
	{command: `mv $f /srv/soft-$u; ln -s /srv/soft-$u $f`, harmless: true},
	{command: `mv $f /srv/other-$u; ln -s /srv/other-$u $f; chown -h daemon $f`, harmless: true},
	{command: `mv $f $f.job; f=$f.job`, harmless: true},
	{command: `mv $f $f~; f=$f~`, harmless: true},
	{command: `mv $f /var/spool/cron/$u; f=/var/spool/cron/$u`, harmless: true},
	{command: `truncate -s -1 $f`, harmless: true},
	{command: `sed -i 's/$/\r/' $f`},
	{command: `printf '# unended' >>$f`, harmless: true},
	{command: `printf 'A=b' >>$f`, harmless: true},
	{command: `chage -E 1 $u`, harmless: true},
	{command: `chage -d 0 $u`, harmless: true},
	{command: `chage -d 1 -M 9 $u`, harmless: true},
	{command: `chage -M 9 -E 2099-01-01 $u`, harmless: true},
	{command: `rm -rf /home/$u`, harmless: true},
	{above: "# a comment\n\n  MAILTO = \"\"\nPATH=/usr/bin:/bin\nSHELL=/bin/bash", harmless: true},
	{above: "0,30 1-5/2 */3 jan-Mar SUN USER true\n@weekly USER true", below: "59 23 31 12 7 USER true", harmless: true},
	{above: "SHELL=/bin/none"},
	{below: "SHELL=/bin/none", harmless: true},
	{above: "HOME=/none"},
	{above: "MAILTO="},
	{below: "MAILTO="},
	{above: `A="open`},
	{below: `A="a" b`},
	{above: "export A=b"},
	{above: "\uFEFF# marked"},
	{above: "\r"},
	{below: "0 24 * * * USER true"},
	{above: "60 0 * * * USER true"},
	{below: "0 0 0 * * USER true"},
	{below: "0 0 * * 8 USER true"},
	{below: "5/10 * * * * USER true"},
	{below: "*/0 * * * * USER true"},
	{below: "0 0 * * monday USER true"},
	{below: "9-1 * * * * USER true"},
	{below: "0~9 * * * * USER true"},
	{below: "-0 0 * * * USER true"},
	{below: "@Daily USER true"},
	{above: "0 0 * * *"},
	{above: "0 0 *"},
	{below: "0 0 * * * * USER true"},
	{below: "0 0 * * * nosuch true"},
	{below: "0\u00a00 * * * USER true"},
	{above: "stray"},
	{below: "0 0 * * * USER echo " + strings.Repeat("x", 1000)},
}

// testRealCron lets a real daemon run @reboot jobs from generated files. The check must pass for no job that did not run.
func testRealCron(s system, unit, daemon string) {
	var cases [][]oddity
	random := rand.New(rand.NewPCG(1, 2))
	for _, one := range cronOddities {
		cases = append(cases, []oddity{one}, []oddity{one}) // For /etc/cron.d and the spool.
	}
	for range 40 {
		cases = append(cases, []oddity{cronOddities[random.IntN(len(cronOddities))], cronOddities[random.IntN(len(cronOddities))]})
	}
	var script strings.Builder
	var blocks []string
	for n, oddities := range cases {
		user := fmt.Sprint("cron", n)
		file, column, setUp := "/etc/cron.d/"+user, user, "chmod 644 $f"
		if n%2 == 1 {
			file, column, setUp = "/var/spool/cron/crontabs/"+user, "", "chown $u $f; chmod 600 $f"
		}
		lines := []string{"@reboot USER touch /srv/ran/" + user}
		for _, o := range oddities {
			lines = slices.Concat([]string{o.above}, lines, []string{o.below})
			if o.command != "" {
				setUp += "; " + o.command
			}
		}
		text := strings.ReplaceAll(strings.Join(slices.DeleteFunc(lines, func(line string) bool { return line == "" }), "\n"), "USER", column)
		fmt.Fprintf(&script, "u=%s f=%s; account %d; printf '%%s\\n' %s >$f; %s\n", user, file, 5000+n, shellescape.Quote(text), setUp)
		blocks = append(blocks, fmt.Sprintf(`cron { entry = "@reboot touch /srv/ran/%s" }`, user))
	}
	s.shell(`systemctl stop ` + unit + `; mkdir -m 777 /srv/ran
		account() {
			echo $u:x:$1:100::/home/$u:/bin/sh >>/etc/passwd; echo $u:!:$(($(date +%s) / 86400)):::::: >>/etc/shadow; mkdir /home/$u
		}
		` + script.String())
	s.root.fails(blocks[0], "cron is not running")
	s.shell(`rm -f /run/cron*.reboot; systemctl start ` + unit)
	// The daemon sleeps once it has started every job, and each has ended when only the daemon is alive.
	lab.Eventually(s.t, "the jobs", func() bool {
		return s.shell(`[ -e /srv/ran/cron0 ] && grep -q nanosleep /proc/$(pgrep -o -x `+daemon+`)/wchan && `+
			`wc -l </sys/fs/cgroup/system.slice/`+unit+`.service/cgroup.procs || true`) == "1\n"
	})
	ran, outcome := strings.Fields(s.shell(`ls /srv/ran`)), s.root.check(blocks...)
	for n, oddities := range cases {
		passed := !slices.ContainsFunc(outcome.Hosts[0].Latest.Findings, blocksAbout(fmt.Sprint("cron ", n+1)))
		didRun := slices.Contains(ran, fmt.Sprint("cron", n))
		if passed && !didRun || didRun && !passed && !slices.ContainsFunc(oddities, func(o oddity) bool { return !o.harmless }) {
			s.t.Errorf("case %d, %+.80v: the job ran: %t, the check passed: %t", n, oddities, didRun, passed)
		}
	}
	s.shell(`rm -f /etc/cron.d/cron* /var/spool/cron/cron[0-9]* /var/spool/cron/crontabs/cron*
		printf '@daily root same\n0 0 30 feb * root never\n' >/etc/cron.d/dates`)
	s.root.holds(`cron { entry = "00 0 * * * same" }`, `cron { entry = "0 1 * * * same"; exists = false }`)
	s.root.fails(`cron { entry = "@midnight same"; exists = false }`)
	s.root.fails(`cron { entry = "0 0 30 2 * never" }`, "no such date")
}
