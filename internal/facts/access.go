package facts

import (
	"regexp"
	"slices"
	"strings"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// Access is what a user may do with a file.
type Access struct {
	Read, Write, Execute bool

	kind byte // f for a regular file, d for a directory, o for others.
}

// Access asks as the user, so that the directories above the file, its ACL and
// its mount all count.
func (q *Query) Access(user, path string) Fact[Access] { return accessTopic.ask(q, user, path) }

var accessLine = regexp.MustCompile(`^[r-][w-][x-][fdo]$`)

// The permissions come after a line of their own, since PAM may print too.
var accessTopic = topic[Access]{
	source: source{function: "try_access", code: `try_access() {
	user=$1; shift
	code='echo; echo access; for path do
		r=- w=- x=- kind=o
		[ -d "$path" ] && kind=d
		if [ -f "$path" ]; then kind=f; true <"$path"; else [ -r "$path" ]; fi 2>/dev/null && r=r
		[ -w "$path" ] && w=w
		[ -x "$path" ] && x=x
		echo $r$w$x$kind
	done'
	uid=$(id -u)
	if [ "$user" = "$(id -un)" ]; then eval "$code"
	elif [ "$uid" != 0 ]; then printf unprivileged
	elif has runuser; then runuser -s /bin/sh -c "$code" -- "$user" sh "$@"
	else su -s /bin/sh -c "$code" -- "$user" sh "$@"
	fi
	end
	[ /bin/sh -ef /bin/busybox ] || return
	for path do readlink -f "$path"; end; done
	cat /proc/self/mountinfo; end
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
		answers := each(record{text: lines}.lines(), func(line string) (Access, error) {
			if !accessLine.MatchString(line) {
				return Access{}, errGarbled
			}
			return Access{Read: line[0] == 'r', Write: line[1] == 'w', Execute: line[2] == 'x', kind: line[3]}, nil
		})
		if len(r.records) == 0 {
			return answers, nil
		}
		return answers, applyMountOptions(answers, r)
	},
}

// applyMountOptions does what BusyBox's test leaves out: it looks only at modes.
func applyMountOptions(answers []answer[Access], r reply) error {
	paths := make([]record, len(answers))
	for i := range paths {
		paths[i] = r.next()
	}
	tree, err := parseMounts(r.next())
	for i, path := range paths {
		mount, _ := tree.holding(strings.TrimSuffix(path.text, "\n"))
		access := &answers[i].value
		access.Write = access.Write && path.status == 0 && (access.kind == 'o' || !slices.Contains(mount.Options, "ro"))
		access.Execute = access.Execute && path.status == 0 && (access.kind == 'd' || !slices.Contains(mount.Options, "noexec"))
	}
	return err
}
