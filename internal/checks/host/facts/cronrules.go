package facts

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// cronProgram is an implementation of cron, each of which has its own rules.
type cronProgram int

const (
	noCron cronProgram = iota
	otherCron
	debianCron
	cronie
	busyBoxCron
)

// cronHost is what decides, apart from a crontab itself, whether its jobs run.
type cronHost struct {
	program cronProgram
	spool   string
	users   map[string]User
	usable  map[string]bool // Shells and home directories.
	expired map[string]bool // By user. Only root sees them.
}

// identify reads the messages and paths that were found in the daemon's program.
func (h *cronHost) identify(clues []string) {
	h.spool = "/var/spool/cron/crontabs"
	switch {
	case len(clues) == 0:
		h.program = noCron
	case clues[0] == "busybox":
		h.program = busyBoxCron
	case slices.Contains(clues, "NUMBER OF HARD LINKS"):
		h.program = debianCron
	case slices.Contains(clues, "BAD LINK COUNT"):
		h.program, h.spool = cronie, ""
		for _, clue := range clues {
			if clue = path.Clean(clue); strings.HasPrefix(clue, "/") && len(clue) > len(h.spool) {
				h.spool = clue
			}
		}
	default:
		h.program = otherCron
	}
}

func (h *cronHost) addNeeds(output record) {
	for _, line := range output.lines() {
		switch kind, value, _ := strings.Cut(line, " "); kind {
		case "usable":
			h.usable[value] = true
		case "user":
			if user, err := parseUser(strings.Split(value, ":")); err == nil {
				h.users[user.Name] = user
			}
		}
	}
}

// addAgeing reads the time, and then /etc/shadow without its hashes.
func (h *cronHost) addAgeing(output record) error {
	lines := output.lines()
	if len(lines) == 0 || output.status != 0 {
		return output.check("reading /etc/shadow")
	}
	seconds, err := strconv.Atoi(lines[0])
	if err != nil {
		return errGarbled
	}
	today := seconds / (24 * 60 * 60)
	for _, line := range lines[1:] {
		fields := strings.Split(line, ":")
		days := func(field int) int {
			if field < len(fields) {
				if n, err := strconv.Atoi(fields[field]); err == nil {
					return n
				}
			}
			return -1
		}
		changed, maxAge, expires := days(1), days(3), days(6)
		if changed == 0 || changed > 0 && maxAge >= 0 && today-changed >= maxAge || expires >= 0 && today >= expires {
			h.expired[fields[0]] = true
		}
	}
	return nil
}

// crontab is a file of jobs.
type crontab struct {
	path         string // Empty for the user's own, as "crontab -l" prints it.
	user         string // Empty for a system crontab, whose lines name theirs.
	text         string
	mode         uint64
	owner, links int64
	linkOwner    string // Empty unless the path is a symbolic link.
}

func (c crontab) name() string {
	if c.path == "" {
		return "the crontab of " + c.user
	}
	return c.path
}

var (
	debianCronName = regexp.MustCompile(`^[A-Za-z0-9_-]+$`)
	leftOverName   = regexp.MustCompile(`^#|(~|\.rpmsave|\.rpmorig|\.rpmnew)$`)
)

// whyIgnored returns the reason for which cron does not load a file, or "".
func (h *cronHost) whyIgnored(c crontab) string {
	system, name, debian := c.user == "", path.Base(c.path), h.program == debianCron
	user, userExists := h.users[c.user]
	switch {
	case !system && !userExists:
		return "since its user does not exist"
	case c.path == "":
		return ""
	case !system && path.Dir(c.path) != h.spool:
		return "since it reads users' crontabs from the directory " + h.spool
	case system && h.program == busyBoxCron:
		return "since it is BusyBox's"
	case leftOverName.MatchString(name), system && debian && !debianCronName.MatchString(name):
		return "for its name"
	case c.owner != 0 && (system || h.program == busyBoxCron):
		return "since root does not own it"
	case c.owner != 0 && c.owner != user.UID:
		return "since it belongs to another user"
	case h.program == busyBoxCron:
		return ""
	case debian && !system && c.mode != 0o600:
		return "since its mode is not 0600"
	case c.mode&0o022 != 0:
		return "since others may write to it"
	case !debian && c.mode&0o7533 != 0o400:
		return fmt.Sprintf("for its mode, %04o", c.mode)
	case c.links != 1 && (debian || !system):
		return "since it has a second hard link"
	case debian && c.linkOwner != "" && (!system || c.linkOwner != "0"):
		return "since it is a symbolic link that is not root's in /etc"
	}
	return ""
}

// These are below the sizes at which some version of cron or cronie gives a file up.
const (
	maxCrontabLines = 1000
	maxCrontabNoise = 32000 // Bytes of comments and blank lines in a row.
)

func doubtCron(c crontab, problem string) error {
	return verdict.Advise("cron may not run the job: "+problem+" in "+c.name(), "Correct or simplify the file, and see what cron logs about it.")
}

// judgeFile returns what holds for all the jobs of a file.
func (h *cronHost) judgeFile(c crontab, lines []string) State {
	switch h.program {
	case noCron:
		return State{Text: "a line in " + c.name() + ", but no cron is installed"}
	case otherCron:
		return State{Err: verdict.Advise("the line is there, but the host's cron is not Debian's, cronie or BusyBox's, or cannot be read",
			"Use a file block on the crontab.")}
	case debianCron, cronie, busyBoxCron:
	}
	ignored := func(reason string) State {
		return State{Text: "a line in " + c.name() + ", which cron ignores " + reason}
	}
	if reason := h.whyIgnored(c); reason != "" {
		return ignored(reason)
	}
	noise := 0
	for i, line := range lines {
		if noise += len(line) + 1; !cronComment.MatchString(line) {
			noise = 0
		}
		if i >= maxCrontabLines || noise > maxCrontabNoise {
			return State{Err: doubtCron(c, "there are very many lines")}
		}
		// Debian's cron gives up the whole file at a bad line, and others only that line.
		if h.program != debianCron || cronComment.MatchString(line) {
			continue
		}
		job, isJob := parseCronLine(line, false)
		switch {
		case strings.HasSuffix(line, "\r") && isJob:
			return ignored("or misreads, since a line ends in CR")
		case i == len(lines)-1:
			return ignored("since its last line has no line end")
		case c.user == "" && isJob && job.valid && h.users[job.rest[0]].Name == "":
			return ignored(fmt.Sprintf("since the user of line %d is left out or does not exist", i+1))
		case !isPlainCronLine(line, c.user == "", false):
			return State{Err: doubtCron(c, fmt.Sprintf("line %d is not valid, or is unusual,", i+1))}
		}
	}
	return State{Yes: true}
}

// judgeJob is for the line at an index, in a file that cron loads. The variables are those set above it.
func (h *cronHost) judgeJob(c crontab, lines []string, index int, job cronLine, userName string, variables map[string]string) State {
	never := func(reason string) State {
		return State{Text: fmt.Sprintf("line %d of %s, which does not run %s", index+1, c.name(), reason)}
	}
	plain := func(line string) bool { return isPlainCronLine(line, c.user == "", h.program == cronie) }
	user, userExists := h.users[userName]
	shell, hasShell := variables["SHELL"]
	home, hasHome := variables["HOME"]
	if !hasHome {
		home = user.Home
	}
	switch {
	case strings.HasSuffix(lines[index], "\r"):
		return never("as written, since it ends in CR")
	case index == len(lines)-1 && h.program != busyBoxCron:
		return never("since it has no line end")
	case !userExists:
		return never("since its user is left out or does not exist")
	case !plain(lines[index]) || job.unlogged && c.user != "" && user.UID != 0:
		return State{Err: doubtCron(c, fmt.Sprintf("line %d is not valid, or is unusual,", index+1))}
	case index > 0 && !plain(lines[index-1]): // It may be read as going on in the next.
		return State{Err: doubtCron(c, fmt.Sprintf("line %d is not valid, or is unusual,", index))}
	case c.user != "" && job.rest[0] == "root":
		return never("as meant, since a user's crontab has no column for the user")
	case job.never:
		return never("since there is no such date")
	case h.expired[userName] && h.program != busyBoxCron:
		return never("since the account or password of " + userName + " has expired")
	case hasShell && !h.usable[shell]:
		return State{Err: doubtCron(c, "no program was found for the SHELL that is set")}
	case h.program == cronie && !h.usable[home]:
		return State{Err: errors.New("cronie runs no job without its home directory, and that of " + userName + " was not found")}
	}
	return stateOf(true, "a job of "+userName)
}
