package suite_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/checktest"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/lab"
)

// suiteDir returns a directory with a file named "test", after a script has run in it.
func suiteDir(t *testing.T, script string) string {
	t.Helper()
	dir := lab.Dir(t)
	lab.Workstation(t).Run("sh", "-ec", `cd "$1"; echo content >test; `+script, "sh", dir)
	return dir
}

func suiteOf(dir, command string, lines ...string) string {
	return strings.Join(append([]string{checktest.Setting("directory", dir), checktest.Setting("command", command)}, lines...), "\n") + "\n"
}

// temporaryPlace returns an empty directory that every account may write to, and
// the line that has a suite copied there.
func temporaryPlace(t *testing.T) (dir, line string) {
	t.Helper()
	dir = filepath.Join(lab.Dir(t), "it's 100% temporary")
	lab.Workstation(t).Run("mkdir", "-m", "1777", dir)
	return dir, fmt.Sprintf("environment = { TMPDIR = %q }", dir)
}

func isEmptyDir(dir string) bool {
	left, err := os.ReadDir(dir)
	return err == nil && len(left) == 0
}

func wantEmptyDir(t *testing.T, dir string) {
	t.Helper()
	if !isEmptyDir(dir) {
		t.Errorf("left behind:\n%s", lab.Workstation(t).Run("find", dir))
	}
}

func awaitFile(t *testing.T, path string) {
	t.Helper()
	lab.Eventually(t, path, func() bool {
		info, err := os.Stat(path)
		return err == nil && info.Size() > 0
	})
}

func TestSuiteRunsInAPrivateCopy(t *testing.T) {
	checktest.ForEachWayToRun(t, func(t *testing.T, where string) {
		t.Helper()
		dir := suiteDir(t, `printf '#!/bin/sh\ncat link\n' >run; chmod 755 run; ln -s test link`)
		place, inPlace := temporaryPlace(t)
		p := checktest.NewProvider(t, "")
		run := func(command string, lines ...string) checktest.Outcome {
			t.Helper()
			defer wantEmptyDir(t, place)
			return p.Once(t, "suite", where+suiteOf(dir, command, append(lines, inPlace)...))
		}
		run(`[ "$(./run) $(stat -c %a ..)" = "content 700" ]; rm test; mkdir -p closed/in; chmod 0 closed`).Holds()
		run("cat test; false\necho reached # private-text").Fails("exit code want 0 got 1", "content").Withholds("reached", "private-text")
		run("PATH=/missing rspec").Fails("got 127", "rspec: not found", "Install it where the suite runs")
		run("./test").Fails("got 126", "Make it executable")
		run(`echo "$TOKEN"; echo "found in: $(echo "$TOKEN" | grep -rslFf - .. /proc/[0-9]*/cmdline)."; false`,
			`secret_environment = { TOKEN = "suite-token" }`).Fails("[secret] found in: .").Withholds("suite-token")
		run(`cd ..; rm -r suite`, `junit_file = "junit.xml"`).CannotTell("must leave its directory in place")
	})
}

func TestSuiteIsRemovedWhenCutShort(t *testing.T) {
	checktest.ForEachWayToRun(t, func(t *testing.T, where string) {
		t.Helper()
		place, inPlace := temporaryPlace(t)
		signs := suiteDir(t, "chmod 777 .")
		ctx, interrupt := context.WithCancel(t.Context())
		defer interrupt()
		// As it is ended, it writes a report by its full path, as test runners do.
		command := fmt.Sprintf(`trap 'while [ -d "$PWD" ]; do :; done; mkdir -p "$PWD/reports"; echo >%[1]s/ended' TERM; echo >%[1]s/began; `+
			`sleep 600 & wait`, signs)
		wait := checktest.NewProvider(t, "").Start(ctx, t, "suite", where+suiteOf(suiteDir(t, ""), "exec 2>&-; trap '' PIPE; "+command, inPlace))
		timedOut := checktest.NewProvider(t, "").
			Start(t.Context(), t, "suite", where+suiteOf(suiteDir(t, ""), "sleep 600", inPlace, `timeout = "3s"`))
		awaitFile(t, signs+"/began")
		interrupt()
		wait().DoesNotPass("interrupted")
		timedOut().CannotTell("within 3s")
		lab.Eventually(t, "the copies to go", func() bool { return isEmptyDir(place) && checktest.ProcessesWith(place) == 0 })
	})
}

func TestSuiteIsSentOnceUnlessTheConnectionIsLost(t *testing.T) {
	lab.Need(t, "ps")
	t.Parallel()
	machine := lab.NewMachine(t)
	sshd, signs := machine.StartSSHD(), lab.Dir(t)
	place, inPlace := temporaryPlace(t)
	dir := suiteDir(t, "")
	checktest.Run(t, "suite", checktest.OnHost(sshd.Login)+suiteOf(dir, `echo >>tries; [ $(wc -l <tries) = 3 ]`, `interval = "1ms"`,
		"max_attempts = 3")).Holds()

	// The first attempt names its sshd. Once that is gone, a fresh copy passes.
	command := fmt.Sprintf(`[ ! -e used ]; touch used; [ ! -e %[1]s/sshd ] || exit 0; ps -o ppid= -p $PPID >%[1]s/sshd; sleep 600`, signs)
	for _, lose := range []struct {
		name string
		do   func()
	}{
		{"closed", func() { machine.Run("kill", "-KILL", strings.TrimSpace(checktest.ContentOf(t, signs+"/sshd"))) }},
		{"reset on our side alone", func() {
			silence := machine.Silence()
			lab.Workstation(t).Run("ss", "-K", "dst", machine.IP.String())
			silence.Remove()
		}},
	} {
		_ = os.Remove(signs + "/sshd")
		wait := checktest.NewProvider(t, "").Start(t.Context(), t, "suite",
			checktest.OnHost(sshd.Login)+suiteOf(dir, command, inPlace, `timeout = "1m"`))
		awaitFile(t, signs+"/sshd")
		lose.do()
		wait().Holds()
		wantEmptyDir(t, place)
	}
}

func TestSuiteOverASlowLink(t *testing.T) {
	t.Parallel()
	sshd := lab.NewDistantMachine(t, 50*time.Millisecond).StartSSHD()
	place, inPlace := temporaryPlace(t)
	config := checktest.OnHost(sshd.Login) + suiteOf(suiteDir(t, "head -c 20000000 /dev/urandom >data"), "[ $(wc -c <data) = 20000000 ]", inPlace)
	p := checktest.NewProvider(t, "")
	copies := func() []string {
		found, _ := filepath.Glob(place + "/*/suite/data")
		return found
	}

	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	wait := p.Start(ctx, t, "suite", config)
	lab.Eventually(t, "the upload to begin", func() bool { return len(copies()) > 0 })
	interrupt()
	wait().DoesNotPass("interrupted")
	lab.Eventually(t, "the part that was sent to go", func() bool { return isEmptyDir(place) && checktest.ProcessesWith(place) == 0 })

	// No attempt is long enough for the upload, which goes on between them.
	ctx, interrupt = context.WithCancel(t.Context())
	defer interrupt()
	wait = p.Start(ctx, t, "suite", config+`attempt_timeout = "10ms"`)
	lab.Eventually(t, "the upload to end", func() bool {
		return slices.ContainsFunc(copies(), func(file string) bool {
			info, err := os.Stat(file)
			return err == nil && info.Size() == 20000000
		})
	})
	interrupt()
	wait().CannotTell("still being sent")
	lab.Eventually(t, "the copy to go", func() bool { return isEmptyDir(place) })
}

func TestSuiteLeavesOutStateAndKeys(t *testing.T) {
	t.Parallel()
	sshd := lab.Workstation(t).StartSSHD()
	dir := suiteDir(t, fmt.Sprintf(`mkdir -p .git sub/.terraform sub/vendor vendor/x logs/a __pycache__ out
		touch .git/HEAD sub/.git sub/.terraform/x terraform.tfstate sub/a.tfstate.backup .terraform.tfstate.lock.info
		touch secret.auto.tfvars tfplan __pycache__/a.pyc
		touch vendor/x/y sub/vendor/kept sub/a.log logs/a/b.txt .rspec out/own.json
		cp %[1]s key.pem; sed 's/$/\r/' %[1]s >sub/windows.pem; cp %[1]s.pub key.pub; ln -s /etc/passwd outward`, sshd.Key.File))
	p := checktest.NewProvider(t, checktest.Setting("report_dir", dir+"/out"))
	const list = `echo $(find . ! -type d | LC_ALL=C sort) end; false`
	p.Once(t, "suite", checktest.OnHost(sshd.Login)+suiteOf(dir, list, `exclude = ["./vendor/", "*.log", "logs/**/*.txt", "outward"]`)).
		Fails("stdout: ./.rspec ./key.pub ./sub/vendor/kept ./test end")
	p.Run(t, "suite", checktest.OnHost(sshd.Login)+suiteOf(dir, list)).
		CannotTell(`holds the link "outward"`, "list the link in exclude", "1 attempt")
}

func TestSuiteOnAwkwardDisks(t *testing.T) {
	t.Parallel()
	lab.NeedIsolation(t)
	here := lab.Workstation(t)
	mounted := func(options string) string {
		dir := lab.Dir(t)
		here.Run("mount", "-t", "tmpfs", "-o", options, "tmpfs", dir)
		t.Cleanup(func() { here.Run("umount", "-l", dir) })
		return dir
	}
	noexec, small, noInodes := mounted("noexec"), mounted("size=64k"), mounted("nr_inodes=1")
	host := checktest.OnHost(here.StartSSHD("SetEnv TMPDIR=" + noexec).Login)
	dir := suiteDir(t, `printf '#!/bin/sh\n' >run; chmod +x run; head -c 5000000 /dev/urandom >data`)
	in := func(place string) string { return fmt.Sprintf("environment = { TMPDIR = %q }", place) }
	p := checktest.NewProvider(t, "")

	p.Once(t, "suite", host+suiteOf(dir, "./run")).Holds()
	p.Once(t, "suite", host+suiteOf(dir, "sh run", in(noexec))).Holds()
	p.Run(t, "suite", host+suiteOf(dir, "true", in(small))).CannotTell("could not be unpacked", "disk, or the user's quota, is full", "1 attempt")
	p.Run(t, "suite", host+suiteOf(dir, "true", in(noInodes))).CannotTell("no temporary directory could be made", "is full", "1 attempt")
	p.Run(t, "suite", host+suiteOf(dir, "true", in("/missing"))).CannotTell("no temporary directory could be made", "/missing")
	p.Run(t, "suite", host+suiteOf(dir+"/missing", "true")).CannotTell("it does not exist", "path.module", "1 attempt")
	here.Run("truncate", "-s", "257M", dir+"/data")
	p.Run(t, "suite", host+suiteOf(dir, "true", in(small))).CannotTell("over the limit of 256 MiB", "1 attempt")
	for _, place := range []string{noexec, small, noInodes} {
		wantEmptyDir(t, place)
	}
}

func TestSuiteOnAwkwardHosts(t *testing.T) {
	lab.Need(t, "ssh-add")
	t.Parallel()
	here := lab.Workstation(t)
	dir := suiteDir(t, "")
	place, inPlace := temporaryPlace(t)
	once := func(login lab.Login, command string, lines ...string) checktest.Outcome {
		t.Helper()
		defer wantEmptyDir(t, place)
		return checktest.Once(t, "suite", checktest.OnHost(login)+suiteOf(dir, command, append(lines, inPlace)...))
	}
	sshd := here.StartSSHD("MaxSessions 1")
	admin := lab.NewAccount(t, lab.AccountOptions{
		Shell: "tcsh", Password: "open sesame", Sudo: lab.SudoWithPassword,
		Files: map[string]string{".cshrc": "echo welcome\n"},
	})
	once(sshd.As(admin.Name), `[ $(id -u) = 0 ]; ssh-add -l; mkdir owned; touch owned/by-root`, `sudo_password = "open sesame"`,
		"forward_agent = true").Holds()

	tools := lab.Dir(t)
	busybox := here.StartSSHD("SetEnv PATH=" + tools)
	once(busybox.Login, "true").CannotTell("tar was not found")
	here.Run(lab.Need(t, "busybox"), "--install", "-s", tools)
	once(busybox.Login, `echo '<testsuite><testcase name="a"/></testsuite>' >junit.xml; grep content test`, `junit_file = "junit.xml"`).Holds()
}

func TestSuiteOnSeveralHosts(t *testing.T) {
	t.Parallel()
	machine := lab.NewMachine(t)
	sshd, other := machine.StartSSHD(), machine.AddIPs(1)[0].String()
	place, inPlace := temporaryPlace(t)
	checktest.Once(t, "suite", suiteOf(suiteDir(t, ""), `mkdir only-once; echo "$SSH_CONNECTION" | grep -qF " `+other+` "`,
		"hosts = "+checktest.QuoteAll(sshd.Host, other), sshd.SSHBlock(), inPlace)).Fails(sshd.Host+" (1 of 2 hosts)", "1 of 2 hosts passed")
	wantEmptyDir(t, place)
}

func TestSuiteArguments(t *testing.T) {
	t.Parallel()
	target := func(lines ...string) string { return "target {\nhost = \"db\"\n" + strings.Join(lines, "\n") + "\n}\n" }
	for config, want := range map[string]string{
		`junit_file = "../junit.xml"`:                      "within directory",
		`junit_file = "/tmp/junit.xml"`:                    "within directory",
		`junit_file = "$HOME/junit.xml"`:                   "no variables",
		`junit_file = "**/junit.xml"`:                      "cannot hold **",
		`junit_file = "reports/"`:                          "Add *.xml",
		`exclude = ["../x"]`:                               "inside directory",
		`exclude = [""]`:                                   "inside directory",
		`exclude = ["!kept"]`:                              "starts with !",
		`exclude = ["[a"]`:                                 "not a valid pattern",
		`environment = { VALIDATE_TARGETS = "db" }`:        "is set by the check",
		"forward_agent = true\nsudo_user = \"postgres\"":   "other than root",
		target(`name = "web *"`):                           "patterns",
		target(`name = "a\nProxyCommand x"`):               "patterns",
		target(`name = "-oX"`):                             "patterns",
		target(`groups = ["all"]`):                         "Ansible's own",
		target(`user = "%d"`):                              "cannot be given to ssh",
		target(`vars = { ansible_port = 1 }`):              "is set from host",
		target(`vars = { ansible_become_pass = unknown }`): "written to state",
		target(`vars = { "a b" = 1 }`):                     "Ansible does not allow",
		target() + target(`name = "DB"`):                   "same as an earlier",
		target() + target(`name = "b"`, `groups = ["db"]`): "also a group",
	} {
		checktest.Rejects(t, "suite", suiteOf("tests", "true", "local = true", config), want)
	}
	checktest.Rejects(t, "suite", suiteOf("tests", "true"), "One of host, hosts and local")
	checktest.Rejects(t, "suite", suiteOf("tests", `for name in $VALIDATE_TARGETS; do false; done`, "local = true"), "nothing to check")

	unknown := "target {\nhost = unknown\ngroups = [unknown]\n}\n"
	if _, reading := checktest.NewProvider(t, "").Read(t, "suite",
		suiteOf("tests", "echo $VALIDATE_TARGETS", "local = true", unknown, unknown, target(`groups = ["db"]`))); len(reading.Problems) > 0 {
		t.Errorf("got %+v", reading.Problems)
	}
}
