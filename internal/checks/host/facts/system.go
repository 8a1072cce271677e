package facts

import (
	"cmp"
	"errors"
	"regexp"
	"strconv"
	"strings"
)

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
		case err == nil && strings.TrimSpace(text) == "0":
			return "permissive", nil
		case !errors.Is(err, ErrMissing):
			return "", cmp.Or(err, errGarbled)
		}
		known, err := filesystems(a)
		// Until a policy is loaded, every process has the context "kernel".
		if label, _ := context(a); strings.Contains(known, "selinuxfs") && strings.TrimRight(label, "\x00\n") != "kernel" {
			return "", errors.New("the kernel runs SELinux, but /sys/fs/selinux is not mounted")
		}
		return "disabled", err
	}
}
