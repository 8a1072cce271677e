package suite_test

import (
	"fmt"
	"testing"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/checktest"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/lab"
)

const sampleReports = `
	echo '<testsuite><testcase name="one"/><testcase name="two"><skipped/></testcase></testsuite>' >good
	echo '<testsuite><testcase name="one"/><testcase name="is 0600"><error message="was&#10;  0644"/></testcase></testsuite>' >bad
	echo '<testsuite><testcase name="two"><skipped/></testcase></testsuite>' >skipped
`

func TestSuiteReports(t *testing.T) {
	t.Parallel()
	dir := suiteDir(t, sampleReports+`mkdir old; cp good old/stale.xml; cp good junit.xml; ln -s old linked`)
	run := func(pattern, command string, lines ...string) checktest.Outcome {
		t.Helper()
		return checktest.Once(t, "suite", suiteOf(dir, command, append(lines, "local = true", checktest.Setting("junit_file", pattern))...))
	}
	o := run("./junit.xml", "cp good junit.xml").Holds()
	if o.Observed("tests_passed")+o.Observed("tests_failed")+o.Observed("tests_skipped") != "101" {
		t.Errorf("observed %v", o.Hosts[0].Latest.Observed)
	}
	run("a [b]; '*.xml", `cp good "a [b]; 'c.xml"`).Holds()
	run("junit.xml", "cp good junit.xml; exit 1").Fails("exit code want 0 got 1")
	run("junit.xml", "cp bad junit.xml").Fails("is 0600 want a pass got was 0644")
	run("junit.xml", "cp bad junit.xml", "sensitive = true").Fails("test 2").Withholds("0600", "0644")
	run("junit.xml", "cp bad junit.xml", `secret_environment = { S = "was\n  0644" }`).Fails("got [secret]")
	run("junit.xml", "cp skipped junit.xml").Fails("every test in it was skipped")
	run("junit.xml", "echo '<testsuites/>' >junit.xml").Fails("it lists no test")
	run("junit.xml", "touch junit.xml").CannotTell("it is empty")
	run("junit.xml", "head -c 40 good >junit.xml").CannotTell("it is cut short")
	run("junit.xml", "{ cat good; head -c 2 /dev/zero; } >junit.xml").DoesNotPass()
	run("junit.xml", "{ cat good; yes '' | head -c 17000000; } >junit.xml").CannotTell("longer than the 16 MiB")
	run("junit.xml", "mkfifo junit.xml").CannotTell("wrote no report")
	run("junit.xml", `{ echo '<testsuite>'; seq -f '<testcase name="t%g"><failure/></testcase>' 5000; echo '</testsuite>'; } >junit.xml`).
		Fails("t100 want", "and 4900 more")

	run("*.xml", "cp good a.xml; cp good b.xml").Holds()
	run("*.xml", "cp good a.xml; cp bad b.xml").Fails("b.xml: is 0600")
	run("*.xml", "cp good a.xml; cp skipped b.xml").Fails("b.xml every test in it was skipped")
	run("*.xml", "cp good a.xml; touch b.xml").CannotTell("b.xml could not tell: it is empty")

	for _, stale := range []string{"junit.xml", "old/*.xml", "linked/stale.xml"} {
		run(stale, "true").CannotTell("this attempt wrote no report")
	}
	retry := []string{"max_attempts = 2", `interval = "1ms"`}
	run("*.xml", "[ -e tried ] || { touch tried; cp good a.xml; false; }", retry...).CannotTell("this attempt wrote no report")
	run("*.xml", "if [ -e tried ]; then cp good b.xml; else touch tried; cp bad a.xml; fi", retry...).Holds()
}

// Each runner's exit code is thrown away, so that its report alone decides.
func TestSuiteReadsRealReports(t *testing.T) {
	t.Parallel()
	const (
		rspec   = "rspec --format RspecJunitFormatter --out junit.xml"
		pytest  = "pytest --disable-warnings --junit-xml=junit.xml"
		ansible = "LC_ALL=C.UTF-8 ANSIBLE_CALLBACKS_ENABLED=junit JUNIT_OUTPUT_DIR=. ansible-playbook"
	)
	for _, c := range []struct{ name, program, command, file, content, want string }{
		{"rspec with an error", "rspec", rspec, "a_spec.rb", `describe('db') { it('is up') { raise "\e[31mno route" } }`, "no route"},
		{"rspec all pending", "rspec", rspec, "a_spec.rb", `describe('db') { it 'is up' }`, "every test in it was skipped"},
		{"rspec cannot load", "rspec", rspec, "a_spec.rb", `require 'missing'`, "it lists no test"},
		{"pytest cannot load", "pytest", pytest, "test_a.py", "import missing", "collection failure: ModuleNotFoundError: No module named 'missing'"},
		{
			"pytest with a broken fixture", "pytest", pytest, "test_a.py", "def test_a(): pass\ndef test_b(missing): pass",
			"test_b want a pass got failed on setup",
		},
		{
			"pytest stopped", "pytest", pytest, "test_a.py", "import pytest\ndef test_a(): pass\ndef test_b(): pytest.exit('stop', 0)",
			"it is cut short",
		},
		{"Ansible matches no host", "ansible-playbook", ansible, "play.yml", "- {hosts: missing, tasks: [ping: ]}", "it lists no test"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			lab.Need(t, c.program)
			if c.program == "rspec" {
				lab.NeedGem(t, "rspec_junit_formatter")
			}
			dir := suiteDir(t, fmt.Sprintf("cp %s %s", checktest.Saved(t, c.content), c.file))
			checktest.Once(t, "suite", suiteOf(dir, c.command+" "+c.file+" >&2 2>/dev/null || true", "local = true", `junit_file = "*.xml"`)).
				DoesNotPass(c.want)
		})
	}
}

func TestSuiteReadsABatsReportWithColours(t *testing.T) {
	t.Parallel()
	lab.Need(t, "bats")
	run := func(body string) checktest.Outcome {
		t.Helper()
		dir := suiteDir(t, "cp "+checktest.Saved(t, "@test 'is up' {\n"+body+"\n}\n")+" a.bats")
		return checktest.Once(t, "suite", suiteOf(dir, "bats --formatter junit a.bats >junit.xml || true", "local = true",
			`junit_file = "junit.xml"`))
	}
	run(`printf '# \033[32mgreen\033[0m\n' >&3`).Holds()
	run(`printf '\033[31m%s\033[0m\a\n' "$((6 * 7)) errors"; false`).Fails("is up want a pass", "42 errors")
}
