package facts

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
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
	return derive(accountTopic.ask(q, "passwd", name), func(fields []string) (User, error) {
		uid, uidErr := strconv.ParseInt(fields[2], 10, 64)
		gid, gidErr := strconv.ParseInt(fields[3], 10, 64)
		if uidErr != nil || gidErr != nil {
			return User{}, errGarbled
		}
		return User{Name: fields[0], UID: uid, GID: gid, Home: fields[5], Shell: fields[6]}, nil
	})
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

// accountTopic reads the file too if a name is not found, since BusyBox has no
// getent, and musl's stops at the first such name. A directory that is up may have
// come up just now, so it is asked again.
var accountTopic = topic[[]string]{
	source: source{function: "find_accounts", code: accountsScript + directoriesScript},
	read:   readAccounts,
}

func readAccounts(r reply) ([]answer[[]string], error) {
	const someNotFound = 2
	looked, file, outage := r.next(), r.next(), r.next()
	if len(r.records) > 0 {
		looked = r.next()
	}
	if looked.status != 0 && looked.status != someNotFound && looked.status != statusNotFound {
		return nil, looked.failure("getent")
	}
	width := map[string]int{"passwd": 7, "group": 4}[r.group]
	entries, found := parseEntries(file, width), parseEntries(looked, width)

	// A directory may answer under another spelling of the name.
	asked, respelled := map[string]bool{}, map[string][]string{}
	for _, name := range r.keys {
		asked[name] = true
	}
	for name, fields := range found {
		if entries[name] = fields; !asked[name] {
			respelled[strings.ToLower(name)] = fields
		}
	}
	notFound := cmp.Or(explainOutage(outage, r.group), ErrMissing)
	switch {
	case len(respelled) > 0 || looked.status == 0:
		notFound = errors.New("the host answered under another name. Write it as getent " + r.group + " prints it")
	case file.status != 0:
		notFound = fmt.Errorf("/etc/%s could not be read", r.group)
	}
	return each(r.keys, func(name string) ([]string, error) {
		if fields := entries[name]; fields != nil {
			return fields, nil
		}
		if fields := respelled[strings.ToLower(name)]; fields != nil {
			return fields, nil
		}
		return nil, notFound
	}), nil
}

// parseEntries keeps the first entry of each name, as the C library does.
func parseEntries(output record, width int) map[string][]string {
	entries := map[string][]string{}
	for _, line := range output.lines() {
		if fields := strings.Split(line, ":"); len(fields) == width && entries[fields[0]] == nil && output.status != statusNotFound {
			entries[fields[0]] = fields
		}
	}
	return entries
}

// Member reports whether a user is in a group, as the primary one or another. It
// gives [ErrMissing] if either does not exist.
func (q *Query) Member(user, group string) Fact[bool] {
	findUser, findGroup, findIDs := q.User(user), q.Group(group), groupIDsTopic.ask(q, "", user)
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
		return u.GID == g.GID || slices.Contains(g.members, u.Name) || slices.Contains(ids, strconv.FormatInt(g.GID, 10)), err
	}
}

// groupIDsTopic adds what a directory leaves out of its lists of members. Only
// glibc has it, and only glibc has directories.
var groupIDsTopic = topic[[]string]{
	source: source{function: "find_group_ids", code: accountsScript},
	read: func(r reply) ([]answer[[]string], error) {
		output := r.next()
		lines := output.lines()
		answers := make([]answer[[]string], len(r.keys))
		for i, name := range r.keys {
			if output.status == 0 && len(lines) == len(r.keys) {
				answers[i].value = strings.Fields(strings.TrimPrefix(lines[i], name))
			}
		}
		return answers, nil
	},
}

// AuthorizedKeys returns the text of .ssh/authorized_keys in a user's home.
func (q *Query) AuthorizedKeys(user string) Fact[string] { return keysTopic.ask(q, readLimit, user) }

//go:embed scripts/keys.sh
var keysScript string

var keysTopic = topic[string]{
	source: source{function: "read_keys", code: keysScript},
	read: func(r reply) ([]answer[string], error) {
		const notAFile = 9
		return each(r.keys, func(string) (string, error) {
			switch output := r.next(); {
			case output.status == 0:
				return withinLimit(output.text)
			case output == record{status: notAFile}:
				return "", ErrNotRegular
			case output.status == notAFile:
				return "", pathError(output.text)
			case output.status == 1:
				return "", errDenied
			default:
				return "", record{status: output.status}.failure("head")
			}
		}), nil
	},
}
