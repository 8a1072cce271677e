package facts

import (
	"regexp"
	"strings"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// Access is what a user may do with a file.
type Access struct{ Read, Write, Execute bool }

// Access asks as the user, so that the directories above the file, its ACL and
// its mount all count.
func (q *Query) Access(user, path string) Fact[Access] { return accessTopic.ask(q, user, path) }

var accessLine = regexp.MustCompile(`^[r-][w-][x-]$`)

// The permissions come after a line of their own, since PAM may print too.
var accessTopic = topic[Access]{
	source: source{function: "try_access", code: `try_access() {
	user=$1; shift
	code='echo; echo access; for path do
		r=- w=- x=-
		if [ -f "$path" ]; then true <"$path"; else [ -r "$path" ]; fi 2>/dev/null && r=r
		[ -w "$path" ] && w=w
		[ -x "$path" ] && x=x
		echo $r$w$x
	done'
	uid=$(id -u)
	if [ "$user" = "$(id -un)" ]; then eval "$code"
	elif [ "$uid" != 0 ]; then printf unprivileged
	elif has runuser; then runuser -s /bin/sh -c "$code" -- "$user" sh "$@"
	else su -s /bin/sh -c "$code" -- "$user" sh "$@"
	fi
	end
}
`},
	read: func(r reply) ([]answer[Access], error) {
		output := r.next()
		if output.text == "unprivileged" {
			return nil, verdict.Advise("only root can try access as another user", sudoHint)
		}
		_, lines, began := strings.Cut(output.text, "\naccess\n")
		if output.status != 0 || !began {
			return nil, output.failure("runuser or su")
		}
		return each(record{text: lines}.lines(), func(line string) (Access, error) {
			if !accessLine.MatchString(line) {
				return Access{}, errGarbled
			}
			return Access{Read: line[0] == 'r', Write: line[1] == 'w', Execute: line[2] == 'x'}, nil
		}), nil
	},
}
