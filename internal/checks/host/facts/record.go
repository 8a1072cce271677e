package facts

import (
	"errors"
	"fmt"
	"strings"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// record is what a command printed, and its exit status.
type record struct {
	text   string
	status int
}

const (
	statusMissing  = -1
	statusNotFound = 127
)

const sudoHint = "Set sudo = true, or log in as a user who may see it."

var (
	// ErrMissing says that the host has nothing at a path.
	ErrMissing = errors.New("does not exist")

	errDenied  = verdict.Advise("permission denied", sudoHint)
	errGarbled = errors.New("the host's answer was cut short or is not in the expected form")
	errNoSize  = errors.New("the file system reports no size")
)

func (r record) lines() []string {
	if r.text == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(r.text, "\n"), "\n")
}

// check returns nil if the program succeeded.
func (r record) check(program string) error {
	if r.status == 0 {
		return nil
	}
	return r.failure(program)
}

// failure quotes the program's last words, so it is not for one that prints files.
func (r record) failure(program string) error {
	said := strings.TrimSpace(r.text)
	said = said[strings.LastIndexByte(said, '\n')+1:]
	switch {
	case r.status == statusMissing:
		return errGarbled
	case r.status == statusNotFound:
		return notInstalled(program)
	case strings.Contains(said, "Permission denied"):
		return verdict.Advise(program+" was denied permission", sudoHint)
	case said == "":
		return fmt.Errorf("%s ended with status %d and said nothing", program, r.status)
	}
	return fmt.Errorf("%s ended with status %d and said %s", program, r.status, verdict.Quote(said))
}

func notInstalled(program string) error {
	return verdict.Advise(program+" was not found", "Install it on the host, or put it on the PATH of a shell that is not interactive.")
}

func unexpected(program, line string) error {
	return fmt.Errorf("%s printed the unexpected line %s", program, verdict.Quote(line))
}

// pathError reads the reason from a message such as "stat: /a: Not a directory".
func pathError(message string) error {
	reason := strings.TrimSpace(message[strings.LastIndex(message, ": ")+1:])
	reason, _, _ = strings.Cut(reason, " (os error")
	switch reason {
	case "No such file or directory", "Not a directory":
		return ErrMissing
	case "Permission denied":
		return errDenied
	}
	return errors.New("the host said " + verdict.Quote(reason))
}
