package facts

import (
	"encoding/json"
	"errors"
	"regexp"
	"strconv"
	"strings"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// OSID returns the distribution's ID.
func (q *Query) OSID() Fact[string] { return q.osRelease("ID") }

// OSVersion returns the distribution's VERSION_ID.
func (q *Query) OSVersion() Fact[string] { return q.osRelease("VERSION_ID") }

func (q *Query) osRelease(key string) Fact[string] {
	own, vendors := q.Content("/etc/os-release"), q.Content("/usr/lib/os-release")
	return func(a *Answers) (value string, _ error) {
		text, err := own(a)
		if errors.Is(err, ErrMissing) {
			text, err = vendors(a)
		}
		for line := range strings.Lines(text) {
			if rest, found := strings.CutPrefix(strings.TrimSpace(line), key+"="); found {
				value = strings.Trim(rest, `"'`)
			}
		}
		if err == nil && value == "" {
			return "", errors.New("/etc/os-release has no " + key)
		}
		return value, required("/etc/os-release", err)
	}
}

// required keeps the absence of a source from being taken for that of a subject.
func required(file string, err error) error {
	if errors.Is(err, ErrMissing) || errors.Is(err, ErrNotRegular) {
		return errors.New(file + " " + err.Error())
	}
	return err
}

func (q *Query) systemFile(file string) Fact[string] {
	content := q.Content(file)
	return func(a *Answers) (string, error) {
		text, err := content(a)
		return strings.TrimSpace(text), required(file, err)
	}
}

// Hostname returns the kernel's name for the host.
func (q *Query) Hostname() Fact[string] { return q.systemFile("/proc/sys/kernel/hostname") }

// Architecture returns what "uname -m" prints.
func (q *Query) Architecture() Fact[string] { return architectureTopic.ask(q, "", "") }

var architectureTopic = topic[string]{
	source: source{function: "show_machine", code: "show_machine() { uname -m; end; }\n"},
	read: func(r reply) ([]answer[string], error) {
		output := r.next()
		return only(strings.TrimSpace(output.text)), output.check("uname")
	},
}

var (
	cpuLine    = regexp.MustCompile(`(?m)^cpu[0-9]+ `)
	memoryLine = regexp.MustCompile(`(?m)^MemTotal: +([0-9]+) kB$`)
)

// CPUs counts the logical processors that are online.
func (q *Query) CPUs() Fact[int] {
	return derive(q.systemFile("/proc/stat"), func(text string) (int, error) { return len(cpuLine.FindAllString(text, -1)), nil })
}

// MemoryMiB returns the memory that the kernel can use.
func (q *Query) MemoryMiB() Fact[int] {
	return derive(q.systemFile("/proc/meminfo"), func(text string) (int, error) {
		found := memoryLine.FindStringSubmatch(text)
		if found == nil {
			return 0, errGarbled
		}
		kib, err := strconv.ParseInt(found[1], 10, 64)
		return int(kib >> 10), err
	})
}

// SELinux returns "enforcing", "permissive" or "disabled".
func (q *Query) SELinux() Fact[string] {
	enforce, filesystems := q.Content("/sys/fs/selinux/enforce"), q.systemFile("/proc/filesystems")
	context := q.Content("/proc/self/attr/current")
	return func(a *Answers) (string, error) {
		switch text, err := enforce(a); {
		case err == nil && strings.TrimSpace(text) == "1":
			return "enforcing", nil
		case !errors.Is(err, ErrMissing):
			return "permissive", err
		}
		known, err := filesystems(a)
		// Until a policy is loaded, every process has the context "kernel".
		if label, _ := context(a); strings.Contains(known, "selinuxfs") && strings.TrimRight(label, "\x00\n") != "kernel" {
			return "", errors.New("the kernel runs SELinux, but /sys/fs/selinux is not mounted")
		}
		return "disabled", err
	}
}

// CloudInit says whether cloud-init has finished this boot. With errors it is
// neither.
func (q *Query) CloudInit() Fact[State] {
	// Unlike the files in /var/lib/cloud, this one is not left from an earlier boot.
	result := q.Content("/run/cloud-init/result.json")
	return func(a *Answers) (State, error) {
		text, err := result(a)
		if errors.Is(err, ErrMissing) {
			return stateOf(false, "not finished, or not in use"), nil
		}
		if err != nil {
			return State{}, err
		}
		var parsed struct {
			V1 *struct{ Errors []json.RawMessage }
		}
		switch {
		case json.Unmarshal([]byte(text), &parsed) != nil || parsed.V1 == nil:
			return State{}, verdict.Advise("/run/cloud-init/result.json is not in the expected form", "See what cloud-init status --long says.")
		case len(parsed.V1.Errors) > 0:
			return State{Text: "finished with errors"}, nil
		}
		return stateOf(true, "finished"), nil
	}
}
