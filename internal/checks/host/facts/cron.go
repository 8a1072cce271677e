package facts

import (
	"cmp"
	_ "embed"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/match"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// CronJob is a line of a crontab.
type CronJob struct {
	User string
	// Ignored, if set, says why cron passes over the job's file.
	Ignored string
}

// CronJobs is the jobs of one entry.
type CronJobs struct {
	Seen []CronJob
	// Doubt, if set, says why there may be others.
	Doubt error
}

// CronJobs finds a schedule and command in /etc/crontab, /etc/cron.d and users'
// crontabs. If user is not "", only that user's jobs count.
func (q *Query) CronJobs(entry, user string) Fact[CronJobs] {
	entry = SingleSpaced(entry)
	return derive(cronTopic.ask(q, readLimit, ""), func(all crontabs) (CronJobs, error) {
		jobs := CronJobs{Doubt: all.doubt}
		if all.onlyOf != "" && all.onlyOf != user {
			jobs.Doubt = errOthersCrontabs
		}
		for _, job := range all.byEntry[entry] {
			if user == "" || user == job.User {
				jobs.Seen = append(jobs.Seen, job)
			}
		}
		return jobs, nil
	})
}

type crontabs struct {
	byEntry map[string][]CronJob
	onlyOf  string // If set, no other user's own crontab could be read.
	doubt   error
}

var errOthersCrontabs = verdict.Advise("only root can read other users' crontabs", sudoHint)

//go:embed scripts/cron.sh
var cronScript string

// Each file gives four records: its path, its mode and owner, its text, and
// those of its jobs' users who do not exist.
var cronTopic = topic[crontabs]{
	source: source{function: "list_crontabs", code: cronScript},
	read: func(r reply) ([]answer[crontabs], error) {
		flavour, listed, self, own := r.next().text, r.next(), r.next(), r.next()
		all := crontabs{byEntry: map[string][]CronJob{}, onlyOf: strings.TrimSpace(self.text)}
		if err := self.check("id"); err != nil {
			return nil, err
		}
		switch {
		case own.status == 0:
			all.add(own.text, CronJob{User: all.onlyOf}, nil)
		case !strings.Contains(own.text, "no crontab for"):
			all.doubt = verdict.Advise("crontab -l failed", sudoHint)
		}
		if listed.status != 0 {
			all.doubt = verdict.Advise("/etc/cron.d cannot be listed", sudoHint)
		}
		for len(r.records) > 0 {
			file, stat, content, strangers := r.next().text, r.next(), r.next(), r.next().lines()
			if stat.status != 0 || content.status != 0 || len(content.text) > match.MaxText {
				all.doubt = verdict.Advise(verdict.Quote(file)+" cannot be read", sudoHint)
				continue
			}
			job := CronJob{Ignored: whyIgnored(file, stat.text, content.text, flavour, len(strangers) > 0)}
			if !strings.HasPrefix(file, "/etc/") {
				job.User = path.Base(file)
			}
			all.add(content.text, job, strangers)
		}
		return only(all), nil
	},
}

// add reads a crontab. With no user in job, each line names one after its
// schedule, and is filed both with that column and without.
func (c crontabs) add(text string, job CronJob, strangers []string) {
	for line := range strings.Lines(text) {
		fields, schedule := strings.Fields(line), 5
		if len(fields) > 0 && fields[0][0] == '@' {
			schedule = 1
		}
		if len(fields) <= schedule || fields[0][0] == '#' {
			continue
		}
		job, entries := job, []string{strings.Join(fields, " ")}
		if strings.HasSuffix(line, "\r\n") {
			job.Ignored = cmp.Or(job.Ignored, "a line that ends in CR, which cron takes as part of the command")
		}
		if job.User == "" {
			job.User = fields[schedule]
			entries = append(entries, strings.Join(append(fields[:schedule], fields[schedule+1:]...), " "))
		}
		if slices.Contains(strangers, job.User) {
			job.Ignored = cmp.Or(job.Ignored, "a line whose user is left out or does not exist")
		}
		for _, entry := range entries {
			c.byEntry[entry] = append(c.byEntry[entry], job)
		}
	}
}

var (
	debianCronName = regexp.MustCompile(`^[A-Za-z0-9_-]+$`)
	leftOverName   = regexp.MustCompile(`^#|(~|\.rpmsave|\.rpmorig|\.rpmnew)$`)
)

func whyIgnored(file, stat, text, flavour string, hasStranger bool) string {
	modeText, owner, _ := strings.Cut(strings.TrimSpace(stat), " ")
	mode, _ := strconv.ParseUint(modeText, 8, 16)
	system, name, debian := strings.HasPrefix(file, "/etc/"), path.Base(file), flavour == "debian"
	var reason string
	switch {
	case flavour == "none":
		return "a line in " + file + ", but no cron is installed"
	case debian && !system && path.Dir(file) != "/var/spool/cron/crontabs":
		reason = "for its directory"
	case debian && !system && mode != 0o600:
		reason = "since its mode is not 0600"
	case debian && system && hasStranger:
		reason = "since the user of one of its lines is left out or does not exist"
	case system && flavour == "busybox":
		reason = "since it is BusyBox's"
	case leftOverName.MatchString(name), system && debian && !debianCronName.MatchString(name):
		reason = "for its name"
	case system && owner != "0":
		reason = "since root does not own it"
	case mode&0o022 != 0:
		reason = "since others may write to it"
	case debian && !strings.HasSuffix(text, "\n") && !strings.HasPrefix(strings.TrimSpace(text[strings.LastIndexByte(text, '\n')+1:])+"#", "#"):
		reason = "since its last line has no line end"
	default:
		return ""
	}
	return "a line in " + file + ", which cron ignores " + reason
}
