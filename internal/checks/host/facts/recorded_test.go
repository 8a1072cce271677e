package facts

import (
	"embed"
	"fmt"
	"net/netip"
	"strings"
	"testing"
)

// These tests need no host. The files are what real programs printed on Debian.
//
//go:embed testdata/recorded
var recordings embed.FS

func recorded(name string) record {
	text, err := recordings.ReadFile("testdata/recorded/" + name)
	if err != nil {
		panic(err)
	}
	return record{text: strings.ReplaceAll(string(text), "\r\n", "\n")}
}

func said(texts ...string) (records []record) {
	for _, text := range texts {
		records = append(records, record{text: text})
	}
	return records
}

// replay is some questions, what each shell function printed, and the answers in words.
type replay struct {
	name    string
	ask     func(*Query) []Fact[string]
	records map[string][]record
	want    []string
}

func described[T any](fact Fact[T], describe func(T) string) Fact[string] {
	return derive(fact, func(value T) (string, error) { return describe(value), nil })
}

func printed[T any](fact Fact[T]) Fact[string] {
	return described(fact, func(value T) string { return fmt.Sprint(value) })
}

func stateText(s State) string {
	if s.Err != nil {
		return "unknown: " + s.Err.Error()
	}
	return map[[2]bool]string{{true, false}: "yes", {false, true}: "no", {}: "neither"}[[2]bool{s.Yes, s.No}] + ": " + s.Text
}

func forEach[K any](ask func(*Query, K) Fact[string], keys ...K) func(*Query) []Fact[string] {
	return func(q *Query) (facts []Fact[string]) {
		for _, key := range keys {
			facts = append(facts, ask(q, key))
		}
		return facts
	}
}

func packages(manager string, names ...string) func(*Query) []Fact[string] {
	return forEach(func(q *Query, name string) Fact[string] {
		return described(q.Package(manager, name), func(p Package) string { return fmt.Sprint(p.Versions) + p.Unfinished })
	}, names...)
}

func services(names ...string) func(*Query) []Fact[string] {
	return forEach(func(q *Query, name string) Fact[string] {
		return described(q.Service(name, true, nil), func(s Service) string {
			return fmt.Sprintf("%s; %s; %d %.0f", stateText(s.Running), stateText(s.Enabled), s.Restarts, s.Uptime.Seconds())
		})
	}, names...)
}

// processRecords writes processes, each as its name and arguments, as grep and head print them from /proc.
func processRecords(processes ...string) []record {
	var statuses, commands []string
	for i, process := range processes {
		name, arguments, _ := strings.Cut(process, " ")
		for _, line := range []string{"Name:\t" + name, "State:\tS (sleeping)", "PPid:\t0", "Uid:\t0\t0\t0\t0", "Threads:\t1"} {
			statuses = append(statuses, fmt.Sprintf("/proc/%d/status:%s\n", i+1, line))
		}
		commands = append(commands, fmt.Sprintf("==> /./proc/%d/cmdline <==\n%s\x00", i+1, strings.ReplaceAll(arguments, " ", "\x00")))
	}
	return said(strings.Join(statuses, ""), strings.Join(commands, "\n"))
}

// contentRecords writes files as head prints them, given a path and a text for each.
func contentRecords(pathsAndTexts ...string) []record {
	var parts []string
	for i := 0; i < len(pathsAndTexts); i += 2 {
		parts = append(parts, "==> /."+pathsAndTexts[i]+headingEnd+pathsAndTexts[i+1])
	}
	return said(strings.Repeat("y", len(parts)), strings.Join(parts, "\n"))
}

func cronCase(name, daemon string, want ...string) replay {
	const root = "user root:x:0:0:root:/root:/bin/bash\nusable /root\n"
	return replay{
		name, forEach(func(q *Query, entry string) Fact[string] { return described(q.CronJob(entry, ""), stateText) },
			"0 0 * * * good", "@daily beside", "@daily executable", "@daily expired", "@daily none"),
		map[string][]record{"list_processes": processRecords("systemd /sbin/init", "cron /usr/sbin/cron -f"), "list_crontabs": said(
			daemon, "", "", "", "1800000000\nroot:20000:0:99999:7:::\nold:20000:0:90:7:::\n", "",
			"/etc/crontab", "644 0 1\n", "SHELL=/bin/sh\n# m h\n@daily root good\n", root+"usable /bin/sh\n",
			"/etc/cron.d/bad", "644 0 1\n", "@daily root beside\n0 24 * * * root late\n", "",
			"/etc/cron.d/mode", "755 0 1\n", "@daily root executable\n", "",
			"/var/spool/cron/crontabs/old", "600 7 1\n", "@daily expired\n", "user old:x:7:7::/root:/bin/sh\n",
		)},
		want,
	}
}

func replays() []replay {
	const expired = "neither: line 1 of /var/spool/cron/crontabs/old, which does not run since the account or password of old has expired"
	return []replay{
		{
			"systemd", services("ssh", "loop", "past.timer", "none", "fstrim"),
			map[string][]record{"show_services": append(said("systemd", "/etc/systemd/system/multi-user.target.wants/ssh.service\n"+
				"/etc/systemd/system/timers.target.wants/fstrim.timer\n"), recorded("proc-self-stat"), recorded("systemctl"))},
			[]string{
				"yes: active (running); yes: enabled; 0 0", "yes: active (running); no: static; 1 2", "neither: active (elapsed); no: disabled; 0 0",
				"no: no such service; no: no such service; 0 0",
				"no: inactive (dead); unknown: it does not start at boot, but fstrim.timer leads to its start later; 0 0",
			},
		},
		{
			"systemd in a chroot", services("ssh"),
			map[string][]record{"show_services": said("systemd", "", "", "Running in chroot, ignoring command 'show'\n")},
			[]string{`error: systemctl printed the unexpected line "Running in chroot, ignoring command 'show'"`},
		},
		{
			"OpenRC", services("up", "died"),
			map[string][]record{"show_services": append(said("openrc", "", " * status: started\n", "", ""), record{" * status: crashed\n", 32},
				record{"", 1})},
			[]string{"yes: started; yes: enabled; 0 0", "no: crashed; no: disabled; 0 0"},
		},
		{
			"SysV", services("up", "mute"),
			map[string][]record{"show_services": said("sysv", "0\n", "", "", "nginx is running.\n", "", "", "", "")},
			[]string{"yes: running; yes: enabled; 0 0", "unknown: the init script reports no status; yes: enabled; 0 0"},
		},
		{
			"listeners", forEach(func(q *Query, port int) Fact[string] {
				return described(q.Listeners("tcp", port), func(all []Listener) (text string) {
					for _, l := range all {
						text += fmt.Sprintf("[%s %t %t %v]", l, l.Exposed(), l.DualStack, l.Doubt)
					}
					return text
				})
			}, 22, 7400, 7401, 7402, 1),
			map[string][]record{
				"list_listeners": {recorded("proc-net-tcp")}, "list_socket_options": {recorded("ss-extended")}, "show_header": said("\x7fELF\x02\x01"),
			},
			[]string{
				"[0.0.0.0 true false <nil>][:: true false <nil>]", "[0.0.0.0%lo false false <nil>]", "[:: true true <nil>]",
				"[127.0.0.1 false false <nil>]", "",
			},
		},
		{
			"ports", forEach(func(q *Query, port int) Fact[string] { return printed(q.Listening("tcp", port)) }, 7400, 7401, 740),
			map[string][]record{"list_tcp_ports": {recorded("ss")}},
			[]string{"true", "true", "false"},
		},
		{
			"interfaces", forEach(func(q *Query, name string) Fact[string] {
				return described(q.Interface(name), func(i Interface) string { return fmt.Sprint(stateText(i.Up), " ", i.MTU, i.Addresses) })
			}, "lo", "uplink", "v1", "v"),
			map[string][]record{"list_interfaces": {recorded("ip-link"), recorded("ip-addr")}},
			[]string{
				"yes: up 65536 [127.0.0.1/8 ::1/128]", "neither: set up, but with no carrier 1500 [192.0.2.1/24]", "no: down 1500 []",
				"error: does not exist",
			},
		},
		{
			"routes", forEach(func(q *Query, prefix string) Fact[string] { return printed(q.Routes(netip.MustParsePrefix(prefix))) }, "0.0.0.0/0",
				"198.51.100.0/24"),
			map[string][]record{"list_routes": {recorded("ip-route")}},
			[]string{"[{192.0.2.2 v0 true} {192.0.2.3 v0 true}]", "[]"},
		},
		{
			"mounts", forEach(func(q *Query, path string) Fact[string] {
				return described(q.Mount(path), func(m Mount) string { return fmt.Sprint(m.Filesystem, m.Options) })
			}, "/proc/sys", "/dev/pts"),
			map[string][]record{
				"list_mounts":    append(said("/proc/sys\n", "/dev/pts\n"), recorded("mountinfo")),
				"describe_files": said("416d:0:0:0:0:0:root:root:/proc/sys\n41ed:0:0:0:0:0:root:root:/dev/pts\n"),
			},
			[]string{"proc[ro nosuid nodev noexec relatime]", "error: does not exist"},
		},
		{
			"dpkg", packages("", "adduser:arm64", "Bash", "bash:i386", "none"),
			map[string][]record{"list_packages": {{text: "dpkg"}, {recorded("dpkg-query").text, 1}}},
			[]string{"[3.134]", "[5.2.15-2+b13]", "[]", "[]"},
		},
		{
			"rpm", packages("rpm", "kernel", "tzdata.x86_64", "kernel:x86-64"),
			map[string][]record{"list_packages": {{text: "rpm"}, {
				"kernel\tx86_64\t5.14-1\nkernel\tx86_64\t6.1-1\ntzdata\tnoarch\t1-1\npackage " + lastRPM + " is not installed\n", 1,
			}}},
			[]string{"[5.14-1 6.1-1]", "[1-1]", "error: rpm does not take an architecture after a colon"},
		},
		{"apk", packages("apk", "musl"), map[string][]record{"list_packages": said("apk", "P:musl\nV:1.2.4-r4\n")}, []string{"[1.2.4-r4]"}},
		{"pacman", packages("pacman", "a"), map[string][]record{"list_packages": said("pacman", "a 1:2-3\n")}, []string{"[1:2-3]"}},
		{"pip", packages("pip", "Wheel"), map[string][]record{"list_packages": {{text: "pip"}, recorded("pip")}}, []string{"[0.38.4]"}},
		{"gem", packages("gem", "date"), map[string][]record{"list_packages": {{text: "gem"}, recorded("gem")}}, []string{"[3.2.2]"}},
		{
			"npm", packages("npm", "a", "b"),
			map[string][]record{"list_packages": said("npm", `{"dependencies": {"a": {"version": "1.0.0"}, "b": {}}}`)},
			[]string{"[1.0.0]", "[]a directory with no version"},
		},
		{
			"users", forEach(func(q *Query, name string) Fact[string] { return printed(q.User(name)) }, "root", "none", "colon", "Alice"),
			map[string][]record{"find_accounts": append(said("root:x:0:0:root:/root:/bin/bash\n", "colon:x:1:1::/:/bin/sh:\n", ""),
				record{"", 2}, record{"error writing passwd entry: Invalid argument\n", 0}, record{"alice:*:7:7::/home/alice:/bin/sh\n", 0})},
			[]string{
				"{root 0 0 /root /bin/bash}", "error: does not exist", "error: its entry in /etc/passwd or the directory is malformed",
				"{alice 7 7 /home/alice /bin/sh}",
			},
		},
		{
			"passwords", forEach(func(q *Query, name string) Fact[string] { return described(q.PasswordLocked(name), stateText) }, "root", "open"),
			map[string][]record{"classify_passwords": said("root:shadowed\nopen:empty\n", "root:locked\nopen:locked\n")},
			[]string{"yes: locked", "no: an empty password"},
		},
		{
			"access", forEach(func(q *Query, path string) Fact[string] { return described(q.Writable("app", path), stateText) }, "/open", "/shut"),
			map[string][]record{"try_access": said("Welcome\n\naccess\nyyydy\nyyndy\n")},
			[]string{"yes: allowed", "no: denied, since the user cannot enter the directory"},
		},
		{
			"processes", forEach(func(q *Query, name string) Fact[string] {
				return described(q.Processes(name), func(p Processes) string { return fmt.Sprint(len(p.Seen), len(p.Perhaps)) })
			}, "x.sh", "worker.php", "app.ts", "celery", "y.sh", "notes"),
			map[string][]record{"list_processes": processRecords(
				"systemd /sbin/init", "bash bash -euo pipefail /opt/x.sh y.sh", "php php -c /etc/php.ini worker.php", "deno deno run -A app.ts",
				"python3 python3 -u -m celery", "sh sh -c y.sh", "vim vim ./notes",
			)},
			[]string{"1 0", "0 1", "0 1", "1 0", "0 0", "0 0"},
		},
		cronCase("Debian's cron", "NUMBER OF HARD LINKS\n", "yes: a job of root",
			"unknown: cron may not run the job: line 2 is not valid, or is unusual, in /etc/cron.d/bad", "yes: a job of root", expired, "no: absent"),
		cronCase("cronie", "/var/spool/cron/crontabs\nBAD LINK COUNT\n", "yes: a job of root", "yes: a job of root",
			"neither: a line in /etc/cron.d/mode, which cron ignores for its mode, 0755", expired, "no: absent"),
		{
			"cloud-init", func(q *Query) []Fact[string] { return []Fact[string]{printed(q.CloudInit())} },
			map[string][]record{"read_files": contentRecords(
				cloudInitResult, recorded("cloud-init-result.json").text, cloudInitStatus, recorded("cloud-init-status.json").text)},
			[]string{"{true [] [Unhandled non-multipart (text/x-not-multipart) userdata: 'b'runcmd: [x]'...']}"},
		},
		{
			"release", func(q *Query) []Fact[string] { return []Fact[string]{q.OSID(), q.OSVersion()} },
			map[string][]record{"read_files": contentRecords("/etc/os-release", "ID=debian\r\nVERSION_ID=\"12\"", "/usr/lib/os-release", "",
				"/etc/debian_version", "12.15\n", "/etc/redhat-release", "")},
			[]string{"debian", "12.15"},
		},
	}
}

// answers lets change alter each record, which it is given with a running number.
func (r replay) answers(change func(int, record) record) (texts []string) {
	var q Query
	facts := r.ask(&q)
	a, count := &Answers{frame: frame{disguise: "/."}, read: make([]any, len(q.batches))}, 0
	for _, b := range q.batches {
		var records []record
		for _, one := range r.records[b.function] {
			records, count = append(records, change(count, one)), count+1
		}
		a.records = append(a.records, records)
	}
	for _, fact := range facts {
		text, err := fact(a)
		if err != nil {
			text = "error: " + err.Error()
		}
		texts = append(texts, text)
	}
	return texts
}

func TestRecordedOutput(t *testing.T) {
	t.Parallel()
	for _, r := range replays() {
		got := r.answers(func(_ int, one record) record { return one })
		if strings.Join(got, "\n") != strings.Join(r.want, "\n") {
			t.Errorf("%s: want\n%s\ngot\n%s", r.name, strings.Join(r.want, "\n"), strings.Join(got, "\n"))
		}
	}
}

// When every program is killed before it prints anything, nothing may be known.
func TestSilenceIsNoAnswer(t *testing.T) {
	t.Parallel()
	for _, r := range replays() {
		for _, got := range r.answers(func(int, record) record { return record{status: 137} }) {
			if !strings.HasPrefix(got, "error: ") || got == "error: "+ErrMissing.Error() {
				t.Errorf("%s: got %s", r.name, got)
			}
		}
	}
}

// FuzzRecordedOutput changes one record among real ones. No reader may panic or hang.
func FuzzRecordedOutput(f *testing.F) {
	all := replays()
	for i, r := range all {
		r.answers(func(n int, one record) record {
			f.Add(uint8(i), uint8(n), one.text, uint8(one.status))
			return one
		})
	}
	f.Fuzz(func(_ *testing.T, which, changed uint8, text string, status uint8) {
		all[int(which)%len(all)].answers(func(n int, one record) record {
			if n == int(changed) {
				return record{text, int(status)}
			}
			return one
		})
	})
}
