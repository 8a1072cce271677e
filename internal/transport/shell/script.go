package shell

import (
	"crypto/rand"
	_ "embed"
	"fmt"
	"maps"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
)

// The words that follow the marker.
const (
	wordStart     = "start"
	wordEnd       = "done" // Of standard error. Standard output ends with the status.
	wordNoDir     = "no-directory"
	wordNoProgram = "no-program"
	wordReady     = "ready"    // sudo has let us in.
	wordPassword  = "password" // sudo asks for the password.
)

// marker frames one command's output. It is random, so output cannot forge it.
type marker string

func newMarker() marker { return marker("@" + rand.Text()) }

// print returns shell code that writes the marker and a word. The marker is
// given in halves, so a host that echoes the script does not appear to run it.
func (m marker) print(word string) string {
	return fmt.Sprintf(`printf '%%s%%s%%s\n' %s %s %s`, m[:8], m[8:], word)
}

// commandLine is all that the login shell sees, and all of ours that shows in
// the host's process list. It means the same in sh, csh and fish.
func commandLine(sudo Sudo, m marker) string {
	switch {
	case sudo.User == "":
		return "exec /bin/sh -s"
	case sudo.Password == "":
		return fmt.Sprintf("exec sudo -n -H -u %s -- /bin/sh -s", shellescape.Quote(sudo.User))
	}
	return fmt.Sprintf(`exec sudo -S -p '%s%s;' -H -u %s -- /bin/sh -c 'echo "%s%s;" >&2; exec /bin/sh -s'`,
		m, wordPassword, shellescape.Quote(sudo.User), m, wordReady)
}

var (
	//go:embed session.sh
	sessionScript string
	//go:embed watchdog.sh
	watchdogScript string
)

// script returns what the shell reads. It is one compound command, so a script
// that is cut short runs nothing. Values reach the command through builtins,
// never through a command line or a here-document, which may be a file.
func script(command Command, sudo Sudo, m marker) string {
	var s strings.Builder
	s.WriteString("{\nexec 3<&0 </dev/null\n_validate_leader=$$\n")
	if sudo.User != "" {
		s.WriteString("_validate_leader=$PPID\n")
	}
	s.WriteString(sessionScript)
	input := "<&3 3<&- "
	if command.Input == nil {
		input = ""
		s.WriteString(watchdogScript)
	}

	if command.Dir != "" {
		fmt.Fprintf(&s, "CDPATH= cd -- %s 2>/dev/null || { %s; exit; }\n", QuotePath(command.Dir), m.print(wordNoDir))
	}
	for _, name := range slices.Sorted(maps.Keys(command.Env)) {
		fmt.Fprintf(&s, "export %s\n", shellescape.Quote(name+"="+command.Env[name]))
	}
	if command.Notes != nil {
		fmt.Fprintf(&s, "export _validate_marker_left=%s _validate_marker_right=%s\n", m[:8], m[8:])
	}
	program := QuotePath(command.Argv[0])
	findProgram := "command -v " + program + " >/dev/null"
	if strings.Contains(command.Argv[0], "/") {
		findProgram = "[ -f " + program + " ] && [ -x " + program + " ]"
	}
	fmt.Fprintf(&s, "%s || { %s; exit; }\n", findProgram, m.print(wordNoProgram))

	// The shell's own stderr is dropped: bash quotes a command that a signal ended.
	fmt.Fprintf(&s, "exec 4>&2 2>/dev/null\n%[1]s\n%[1]s >&4\n", m.print(wordStart))
	if command.Stdin != "" {
		escaped := strings.NewReplacer(`\`, `\\`, "\x00", `\0000`).Replace(command.Stdin)
		fmt.Fprintf(&s, "printf %%b %s 4>&- | ", shellescape.Quote(escaped))
	}
	fmt.Fprintf(&s, "(exec $_validate_setsid %s %s %s2>&4 4>&-)\n", program, shellescape.QuoteCommand(command.Argv[1:]), input)
	fmt.Fprintf(&s, "%s\n%s >&4\nwait\nexit\n}\n", m.print(`"$?"`), m.print(wordEnd))
	return s.String()
}

// QuotePath writes a path as one shell word, in which only a leading ~ has a
// meaning: the home directory on the machine that runs it.
func QuotePath(path string) string {
	if path == "~" || strings.HasPrefix(path, "~/") {
		return `"$HOME"` + shellescape.Quote(path[1:])
	}
	return shellescape.Quote(path)
}
