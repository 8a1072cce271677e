package facts

import (
	"cmp"
	_ "embed"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/match"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// CronJob says whether cron runs a schedule and command from /etc/crontab, /etc/cron.d or
// a user's crontab. A line that is there but does not run is neither yes nor no. If user
// is not "", only that user's jobs count.
func (q *Query) CronJob(entry, user string) Fact[State] {
	wanted, _ := parseCronLine(entry, true)
	findAll, daemons := cronTopic.ask(q, readLimit, ""), []Fact[Processes]{q.Processes("cron"), q.Processes("crond")}
	return func(a *Answers) (State, error) {
		all, err := findAll(a)
		if err != nil {
			return State{}, err
		}
		jobs := slices.DeleteFunc(slices.Clone(all.byEntry[wanted.entry(wanted.rest)]), func(job cronJob) bool {
			return user != "" && user != job.user
		})
		if i := slices.IndexFunc(jobs, func(job cronJob) bool { return job.Yes }); i >= 0 {
			return withDaemon(jobs[i].State, a, daemons)
		}
		doubt := all.doubt
		if all.onlyOf != "" && all.onlyOf != user {
			doubt = errOthersCrontabs
		}
		if len(jobs) > 0 {
			return jobs[0].State, doubt
		}
		return stateOf(false, "absent"), doubt
	}
}

// otherCrontabs matches the options that make a daemon read other files: -l and -c, but for Alpine's usual one.
var (
	otherCrontabs = regexp.MustCompile(` -[fn]*(l( -|$)|c)`)
	alpineSpool   = regexp.MustCompile(` -c /(etc|var/spool/cron)/crontabs/?( |$)`)
)

// withDaemon lets a job count only while a daemon runs.
func withDaemon(job State, a *Answers, daemons []Fact[Processes]) (State, error) {
	var doubt error
	for _, daemon := range daemons {
		found, err := daemon(a)
		doubt = cmp.Or(doubt, err, found.Doubt)
		for _, p := range found.Seen {
			if otherCrontabs.MatchString(alpineSpool.ReplaceAllString(p.Arguments, " ")) {
				return State{}, verdict.Advise("the line is there, but cron runs with -l or -c, which change what files it reads",
					"Use a file block on the crontab.")
			}
			if !p.Stopped && p.UID == 0 {
				return job, nil
			}
		}
	}
	return State{Text: job.Text + ", but cron is not running"}, doubt
}

type cronJob struct {
	State
	user string
}

type crontabs struct {
	byEntry map[string][]cronJob
	onlyOf  string // If set, no other user's own crontab could be read.
	doubt   error  // Why there may be other jobs.
}

var errOthersCrontabs = verdict.Advise("only root can read other users' crontabs", sudoHint)

//go:embed scripts/cron.sh
var cronScript string

var cronTopic = topic[crontabs]{source: source{function: "list_crontabs", code: cronScript}, read: readCrontabs}

func readCrontabs(r reply) ([]answer[crontabs], error) {
	host := cronHost{users: map[string]User{}, usable: map[string]bool{}, expired: map[string]bool{}}
	host.identify(r.next().lines())
	listed, self, own := r.next(), r.next(), r.next()
	if err := cmp.Or(self.check("id"), host.addAgeing(r.next())); err != nil {
		return nil, err
	}
	host.addNeeds(r.next())

	all := crontabs{byEntry: map[string][]cronJob{}, onlyOf: self.text}
	var files []crontab
	switch {
	case own.status == 0 && all.onlyOf != "":
		files = append(files, crontab{user: all.onlyOf, text: own.text})
	case own.status != 0 && !strings.Contains(own.text, "no crontab for"):
		all.doubt = verdict.Advise("crontab -l failed", sudoHint)
	}
	if listed.status != 0 {
		all.doubt = verdict.Advise("/etc/cron.d cannot be listed", sudoHint)
	}
	for len(r.records) > 0 {
		name, stat, content := r.next().text, r.next(), r.next()
		host.addNeeds(r.next())
		file := crontab{path: name, text: content.text}
		read, _ := fmt.Sscanf(SingleSpaced(stat.text), "%o %d %d %s", &file.mode, &file.owner, &file.links, &file.linkOwner)
		if read < 3 || stat.status != 0 || content.status != 0 || len(content.text) > match.MaxText {
			all.doubt = verdict.Advise(verdict.Quote(name)+" cannot be read", sudoHint)
			continue
		}
		if !strings.HasPrefix(name, "/etc/") {
			file.user = path.Base(name)
		}
		files = append(files, file)
	}
	for _, file := range files {
		all.add(&host, file)
	}
	return only(all), nil
}

// add files the jobs of a crontab. A system crontab's are filed both with their user's column and without.
func (c crontabs) add(host *cronHost, file crontab) {
	lines, variables := strings.Split(file.text, "\n"), map[string]string{}
	loaded := host.judgeFile(file, lines)
	for i, line := range lines {
		if found := cronVariable.FindStringSubmatch(line); found != nil {
			variables[found[1]] = strings.Trim(found[2], `"'`)
			continue
		}
		parsed, isJob := parseCronLine(line, true)
		if !isJob {
			continue
		}
		job, entries := cronJob{loaded, file.user}, []string{parsed.entry(parsed.rest)}
		if file.user == "" {
			job.user, entries = parsed.rest[0], append(entries, parsed.entry(parsed.rest[1:]))
		}
		if loaded.Yes {
			job.State = host.judgeJob(file, lines, i, parsed, job.user, variables)
		}
		for _, entry := range entries {
			c.byEntry[entry] = append(c.byEntry[entry], job)
		}
	}
}
