package facts

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// User is an account.
type User struct {
	Name        string
	UID, GID    int64
	Home, Shell string
}

// Group is a group of users.
type Group struct {
	GID     int64
	members []string
}

// User looks a name up through NSS, and gives [ErrMissing] if every source
// says that there is no such user. The name must not be a number, hold a colon
// or begin with a hyphen.
func (q *Query) User(name string) Fact[User] {
	return derive(accountTopic.ask(q, "passwd", name), parseUser)
}

const passwdFields, groupFields = 7, 4

func parseUser(fields []string) (User, error) {
	if len(fields) != passwdFields {
		return User{}, errGarbled
	}
	uid, uidErr := strconv.ParseInt(fields[2], 10, 64)
	gid, gidErr := strconv.ParseInt(fields[3], 10, 64)
	if uidErr != nil || gidErr != nil {
		return User{}, errGarbled
	}
	return User{Name: fields[0], UID: uid, GID: gid, Home: fields[5], Shell: fields[6]}, nil
}

// Group is User for a group.
func (q *Query) Group(name string) Fact[Group] {
	return derive(accountTopic.ask(q, "group", name), func(fields []string) (Group, error) {
		gid, err := strconv.ParseInt(fields[2], 10, 64)
		if err != nil {
			return Group{}, errGarbled
		}
		return Group{GID: gid, members: strings.Split(fields[3], ",")}, nil
	})
}

//go:embed scripts/accounts.sh
var accountsScript string

// accountTopic settles each name by itself, so that no answer depends on what else was asked.
// It reads the file too, since BusyBox has no getent.
var accountTopic = topic[[]string]{
	source: source{function: "find_accounts", code: accountsScript + directoriesScript},
	read:   readAccounts,
}

func readAccounts(r reply) ([]answer[[]string], error) {
	found := linesByName(r.next())
	var local *localAccounts
	return each(r.keys, func(name string) ([]string, error) {
		if line, ok := found[name]; ok {
			return parseEntry(r.group, line)
		}
		if local == nil {
			file := r.next()
			local = &localAccounts{r.group, linesByName(file), file.status == 0, explainOutage(r.next(), r.group)}
		}
		return local.settle(name, r.next())
	}), nil
}

// linesByName keeps the first line of each name, as the C library does.
func linesByName(output record) map[string]string {
	lines := map[string]string{}
	for _, line := range output.lines() {
		if name, _, _ := strings.Cut(strings.TrimLeft(line, " \t"), ":"); lines[name] == "" {
			lines[name] = line
		}
	}
	return lines
}

func errMalformed(database string) error {
	return verdict.Advise("its entry in /etc/"+database+" or the directory is malformed", "See what pwck -r and grpck -r say on the host.")
}

func parseEntry(database, line string) ([]string, error) {
	fields, width := strings.Split(line, ":"), passwdFields
	if database == "group" {
		width = groupFields
	}
	if len(fields) != width || strings.TrimSpace(fields[0]) != fields[0] {
		return nil, errMalformed(database)
	}
	return fields, nil
}

// localAccounts is what is known of a database apart from getent.
type localAccounts struct {
	database string
	lines    map[string]string
	readable bool
	outage   error
}

// settle reads what getent said of one name.
func (l *localAccounts) settle(name string, looked record) ([]string, error) {
	const noSuchName = 2
	line, listed := l.lines[name]
	switch {
	case looked.status == 0:
		fields, err := parseEntry(l.database, strings.TrimSuffix(looked.text, "\n"))
		if err == nil && !strings.EqualFold(fields[0], name) {
			return nil, errors.New("the host answered under another name. Write it as getent " + l.database + " prints it")
		}
		return fields, err
	case looked.status != noSuchName && looked.status != statusNotFound:
		return nil, looked.failure("getent")
	case listed && looked.status == statusNotFound:
		return parseEntry(l.database, line)
	case listed:
		return nil, verdict.Advise("/etc/"+l.database+" has a line for it, which the system does not accept",
			"See what pwck -r and grpck -r say on the host, and whether nsswitch.conf lists files.")
	case !l.readable:
		return nil, fmt.Errorf("/etc/%s could not be read", l.database)
	}
	return nil, cmp.Or(l.outage, ErrMissing)
}

// Member reports whether a user is in a group, as the primary one or another. It
// gives [ErrMissing] if either does not exist. With provenOut, a false answer also
// needs every directory to be up.
func (q *Query) Member(user, group string, provenOut bool) Fact[bool] {
	needed := "some"
	if provenOut {
		needed = "all"
	}
	findUser, findGroup, findIDs := q.User(user), q.Group(group), groupIDsTopic.ask(q, needed, user)
	return func(a *Answers) (bool, error) {
		u, err := findUser(a)
		if err != nil {
			return false, err
		}
		g, err := findGroup(a)
		if err != nil {
			return false, err
		}
		ids, err := findIDs(a)
		if u.GID == g.GID || slices.Contains(ids, strconv.FormatInt(g.GID, 10)) || slices.Contains(g.members, u.Name) {
			return true, nil
		}
		return false, err
	}
}

// groupIDsTopic adds what a directory leaves out of its lists of members, and groups
// that share a number. Only glibc's getent has initgroups, and others need id.
var groupIDsTopic = topic[[]string]{
	source: source{function: "find_group_ids", code: accountTopic.code},
	read: func(r reply) ([]answer[[]string], error) {
		var outage error
		if r.group == "all" {
			outage = explainOutage(r.next(), "group")
		}
		together := r.next()
		lines := together.lines()
		return each(r.keys, func(name string) ([]string, error) {
			if together.status != 0 {
				own := r.next()
				return strings.Fields(own.text), cmp.Or(own.check("id"), outage)
			}
			if len(lines) == 0 || !strings.HasPrefix(lines[0], name) {
				return nil, errGarbled
			}
			ids := strings.Fields(lines[0][len(name):])
			lines = lines[1:]
			return ids, outage
		}), nil
	},
}
