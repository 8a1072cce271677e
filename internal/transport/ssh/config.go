package ssh

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args/usertext"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// queryTimeout bounds one "ssh -G", which runs the commands of Match exec.
const queryTimeout = 30 * time.Second

// query asks an OpenSSH configuration about one host. The user and port may be unset.
type query struct {
	file, host, user string
	port             int
}

// settings is the answer to a query: the values of each option, by its name in lower case.
type settings map[string][]string

// usedOptions are all that is kept of the eighty or so that ssh prints.
var usedOptions = []string{
	"hostname", "user", "port", "connecttimeout", "identityfile", "identitiesonly", "identityagent", "certificatefile",
	"proxyjump", "proxycommand", "proxyusefdpass", "userknownhostsfile", "globalknownhostsfile", "hostkeyalias",
}

// get returns an option's value, or "" if it is unset or "none".
func (s settings) get(option string) string {
	if values := s[option]; len(values) > 0 && !strings.EqualFold(values[0], "none") {
		return values[0]
	}
	return ""
}

// Resolver applies OpenSSH configurations to routes. It asks about each host once, so it must last no longer than
// one run of a check: the next may find the file rewritten. The zero value is ready, and safe for concurrent use.
type Resolver struct{ answers sync.Map }

type cachedAnswer struct {
	mu       sync.Mutex
	settings settings
}

func (r *Resolver) ask(ctx context.Context, q query) (settings, error) {
	entry, _ := r.answers.LoadOrStore(q, new(cachedAnswer))
	answer := entry.(*cachedAnswer) //nolint:forcetypeassert // Nothing else is stored.
	answer.mu.Lock()
	defer answer.mu.Unlock()
	var err error
	if answer.settings == nil {
		answer.settings, err = q.run(ctx)
	}
	return answer.settings, err
}

// run leaves the reading to ssh itself, since no library follows all of its rules.
func (q query) run(ctx context.Context) (settings, error) {
	file, err := q.path()
	if err != nil {
		return nil, verdict.GiveUp(fmt.Sprintf("config_file %s cannot be read: %v", q.file, err),
			"A relative path starts from Terraform's working directory. If the apply makes the file, depend on the resource that does.")
	}
	arguments := []string{"-G", "-T", "-F", file}
	if q.user != "" {
		arguments = append(arguments, "-l", q.user)
	}
	if q.port != 0 {
		arguments = append(arguments, "-p", strconv.Itoa(q.port))
	}
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	switch stdout, stderr, err := output(exec.CommandContext(ctx, "ssh", append(arguments, "--", q.host)...)); {
	case err == nil:
		return parseSettings(stdout), nil
	case errors.Is(err, exec.ErrNotFound):
		return nil, verdict.GiveUp("config_file is read by the program ssh, which is not on the PATH",
			"Install OpenSSH's client on the machine that runs Terraform, or give the settings in the ssh and bastion blocks.")
	case ctx.Err() != nil:
		return nil, verdict.Advise("ssh -G did not finish reading config_file in time", "Check the commands of its Match exec lines.")
	default:
		said := cmp.Or(strings.TrimSpace(stderr), err.Error())
		failure := verdict.Advise("ssh cannot use config_file: "+verdict.Quote(said), "Try it by hand, with: ssh -G -F "+q.file+" HOST")
		failure.Final = !strings.Contains(said, "Could not resolve") // Under CanonicalizeHostname, the name may yet appear.
		return nil, failure
	}
}

// output reads standard output to its end, since a part of it could lack a ProxyJump. It waits only a moment for
// standard error, which a process that Match exec left behind may hold open.
func output(cmd *exec.Cmd) (stdout, stderr string, err error) {
	var said strings.Builder
	cmd.Stderr, cmd.WaitDelay = &said, 300*time.Millisecond
	pipe, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return "", "", err
	}
	printed, readErr := io.ReadAll(pipe)
	if err = cmd.Wait(); err == nil || errors.Is(err, exec.ErrWaitDelay) {
		err = readErr
	}
	return string(printed), said.String(), err
}

// path is absolute, since ssh takes "none" for no file at all.
func (q query) path() (string, error) {
	file, err := usertext.AbsolutePath(q.file)
	if err != nil {
		return "", err
	}
	info, err := os.Stat(file)
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return "", failure.Err
	}
	if err == nil && info.IsDir() {
		return "", errors.New("it is a directory")
	}
	return file, err
}

func parseSettings(text string) settings {
	parsed := settings{}
	for line := range strings.Lines(text) {
		option, value, _ := strings.Cut(strings.TrimRight(line, "\r\n"), " ")
		if i := slices.Index(usedOptions, option); i >= 0 {
			parsed[usedOptions[i]] = append(parsed[usedOptions[i]], strings.Clone(value))
		}
	}
	return parsed
}
