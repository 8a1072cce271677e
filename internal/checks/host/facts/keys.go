package facts

import (
	_ "embed"
	"fmt"
	"strings"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// KeyFile is .ssh/authorized_keys in a user's home.
type KeyFile struct {
	Text string
	// Refused, if set, says why sshd may not use it.
	Refused error

	path [len(keyPath)]FileInfo
}

var keyPath = [...]string{"authorized_keys", ".ssh", "the home directory"}

// AuthorizedKeys has the errors of Content.
func (q *Query) AuthorizedKeys(user string) Fact[KeyFile] {
	findFile, findUser, debian := keysTopic.ask(q, readLimit, user), q.User(user), q.Stat("/etc/debian_version")
	return func(a *Answers) (KeyFile, error) {
		file, err := findFile(a)
		if err != nil {
			return file, err
		}
		account, err := findUser(a)
		_, notDebian := debian(a)
		for i, info := range file.path {
			if problem := keyPathProblem(info, account, notDebian == nil); problem != "" {
				file.Refused = verdict.Advise("sshd may not use the file: "+keyPath[i]+" "+problem,
					"Let the user own the home directory, .ssh and authorized_keys, and let nobody else write to them.")
			}
		}
		return file, err
	}
}

// keyPathProblem follows sshd, which opens the file as the user, and by default
// wants nobody else to be able to change it. Debian's allows the user's own group.
func keyPathProblem(info FileInfo, user User, debian bool) string {
	needed := 0o001
	if info.Type == RegularFile {
		needed = 0o004
	}
	switch {
	case info.Owner.ID == user.UID:
		needed <<= 6
	case info.Owner.ID != 0:
		return "belongs to " + info.Owner.String()
	case info.Group.ID == user.GID:
		needed <<= 3
	}
	switch {
	case info.Mode&0o002 != 0, info.Mode&0o020 != 0 && (!debian || info.Group.Name != user.Name):
		return fmt.Sprintf("has mode %04o, which lets others write to it", info.Mode)
	case info.Mode&needed == 0 && user.UID != 0:
		return fmt.Sprintf("has mode %04o and belongs to %s, so the user cannot read it", info.Mode, info.Owner)
	}
	return ""
}

//go:embed scripts/keys.sh
var keysScript string

var keysTopic = topic[KeyFile]{
	source: source{function: "read_keys", code: keysScript},
	read: func(r reply) ([]answer[KeyFile], error) {
		return each(r.keys, func(string) (KeyFile, error) { return readKeyFile(r.next(), r.next()) }), nil
	},
}

func readKeyFile(content, stat record) (file KeyFile, err error) {
	const notAFile = 9
	switch {
	case content == record{status: notAFile}:
		return file, ErrNotRegular
	case content.status == notAFile:
		return file, pathError(content.text)
	case content.status == 1:
		return file, errDenied
	case content.status != 0:
		return file, record{status: content.status}.failure("head")
	case stat.status != 0 || len(stat.lines()) != len(keyPath):
		return file, stat.failure("stat")
	}
	for i, line := range stat.lines() {
		fields := strings.Split(line, ":")
		if len(fields) != statFields {
			return file, errGarbled
		}
		if file.path[i], err = parseFileInfo(fields); err != nil {
			return file, err
		}
	}
	file.Text, err = withinLimit(content.text)
	return file, err
}
