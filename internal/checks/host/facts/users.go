package facts

import (
	"cmp"
	_ "embed"
	"fmt"
	"strconv"
	"strings"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// PasswordKind is all that leaves a host of a password's field.
type PasswordKind string

// The kinds of password.
const (
	EmptyPassword    PasswordKind = "empty"
	LockedPassword   PasswordKind = "locked"
	HashedPassword   PasswordKind = "hash"
	ShadowedPassword PasswordKind = "shadowed" // It is in /etc/shadow.
)

// LocalUser is a line of /etc/passwd.
type LocalUser struct {
	Name     string
	Password PasswordKind
	UID      int64
	Shell    string
}

// ShadowEntry is a line of /etc/shadow.
type ShadowEntry struct {
	Password PasswordKind
	// MaxDays is negative if the password never expires.
	MaxDays int
}

// LocalUsers returns every line of /etc/passwd, but for those that bring in a directory.
func (q *Query) LocalUsers() Fact[[]LocalUser] {
	return derive(accountFileTopic.ask(q, "passwd", ""), func(lines [][]string) ([]LocalUser, error) {
		users := make([]LocalUser, len(lines))
		for i, fields := range lines {
			uid, err := strconv.ParseUint(fields[2], 10, 32)
			if err != nil {
				return nil, malformedAccount("passwd", "the line of "+verdict.Quote(fields[0]))
			}
			users[i] = LocalUser{fields[0], PasswordKind(fields[1]), int64(uid), cmp.Or(fields[4], "/bin/sh")}
		}
		return users, nil
	})
}

// ShadowEntries returns the lines of /etc/shadow by name.
func (q *Query) ShadowEntries() Fact[map[string][]ShadowEntry] {
	return derive(accountFileTopic.ask(q, "shadow", ""), func(lines [][]string) (map[string][]ShadowEntry, error) {
		entries := map[string][]ShadowEntry{}
		for _, fields := range lines {
			changed, changedErr := strconv.Atoi(fields[2])
			days, daysErr := strconv.Atoi(fields[4])
			if changedErr != nil || changed < 0 || daysErr != nil { // Without the day of its last change, a password does not age.
				days = -1
			}
			entries[fields[0]] = append(entries[fields[0]], ShadowEntry{PasswordKind(fields[1]), days})
		}
		return entries, nil
	})
}

func malformedAccount(file, line string) error {
	return verdict.Advise(line+" in /etc/"+file+" is malformed", "Run pwck -r on the host.")
}

//go:embed scripts/users.sh
var usersScript string

var accountFileTopic = topic[[][]string]{
	source: source{function: "list_accounts", code: usersScript},
	read: func(r reply) ([]answer[[][]string], error) {
		output := r.next()
		if output.status == statusMissing {
			return nil, errGarbled
		}
		if output.status != 0 {
			return nil, fmt.Errorf("/etc/%s could not be read: %w", r.group, pathError(output.text))
		}
		width := map[string]int{"passwd": 5, "shadow": 6}[r.group]
		var lines [][]string
		for _, line := range output.lines() {
			fields := strings.Split(line, ":")
			if number, malformed := strings.CutPrefix(line, "?"); malformed && len(fields) == 1 {
				return nil, malformedAccount(r.group, "line "+number)
			}
			if len(fields) != width {
				return nil, errGarbled
			}
			lines = append(lines, fields)
		}
		return only(lines), nil
	},
}
