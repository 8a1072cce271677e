package facts

import (
	_ "embed"
	"errors"
	"strings"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// PasswordLocked says whether a local account's password is locked.
func (q *Query) PasswordLocked(user string) Fact[State] {
	return derive(passwordTopic.ask(q, "", ""), func(files passwordFiles) (State, error) {
		kind, local := files.passwd[user]
		if !local {
			return State{}, verdict.Advise("the user is not in /etc/passwd, and only a local account's lock can be seen",
				"Ask the directory with a command block.")
		}
		if kind == "shadowed" {
			if files.shadow == nil {
				return State{}, verdict.Advise("/etc/shadow cannot be read", sudoHint)
			}
			kind = files.shadow[user]
		}
		switch kind {
		case "locked":
			return stateOf(true, "locked"), nil
		case "set":
			return stateOf(false, "a password that works"), nil
		case "empty":
			return stateOf(false, "an empty password"), nil
		}
		return State{}, verdict.Advise("its password entry is missing, or is neither a hash nor a lock", "See what passwd -S says of the user.")
	})
}

// passwordFiles holds the kind of each user's password. A file that could not be read is nil.
type passwordFiles struct{ passwd, shadow map[string]string }

//go:embed scripts/passwords.sh
var passwordsScript string

var passwordTopic = topic[passwordFiles]{
	source: source{function: "classify_passwords", code: passwordsScript},
	read: func(r reply) ([]answer[passwordFiles], error) {
		files := passwordFiles{passwordKinds(r.next()), passwordKinds(r.next())}
		if files.passwd == nil {
			return nil, errors.New("/etc/passwd could not be read")
		}
		return only(files), nil
	},
}

func passwordKinds(output record) map[string]string {
	if output.status != 0 {
		return nil
	}
	kinds := map[string]string{}
	for _, line := range output.lines() {
		if name, kind, _ := strings.Cut(strings.TrimLeft(line, " \t"), ":"); kinds[name] == "" {
			kinds[name] = kind
		}
	}
	return kinds
}
