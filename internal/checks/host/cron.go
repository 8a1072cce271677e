package host

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/checks/host/facts"
)

var cronEntry = regexp.MustCompile(`^(@[a-z]+|-?[0-9*~]\S*( [0-9A-Za-z*~]\S*){4}) \S`)

// readCronBlock names the job by its position, since it holds a command's text.
func readCronBlock(b *args.Block, q *facts.Query) factBlock {
	entry := b.Word("entry", "The whole line: the schedule and the command, such as `0 3 * * * /usr/local/bin/backup`. "+
		"Any run of white space is the same as one space, and the user's column of a system crontab may be left out.").Required().Check(func(entry string) error {
		if strings.Contains(entry, "\n") || !cronEntry.MatchString(facts.SingleSpaced(entry)) {
			return errors.New(`must be one whole line, with five fields or a word such as @daily before the command. To look for part of a line, use a file block`)
		}
		return nil
	})
	exists := b.Bool("exists", "Whether there must be such a job. One that cron ignores, for its user or its file's name, owner or mode, satisfies neither value. Nor does any where no cron is installed.").Default(true)
	user := b.Word("user", "Counts only jobs that run as this user. By default any user's count, and only root can see them all.").Check(checkAccountName)

	fact := q.CronJobs(entry.Value, user.Value)
	return factBlock{fmt.Sprint("cron ", b.Position()), func(in judging) {
		jobs, known := learn(in, fact)
		if !known {
			return
		}
		state := facts.State{No: true, Text: "absent", Err: jobs.Doubt}
		if i := slices.IndexFunc(jobs.Seen, func(job facts.CronJob) bool { return job.Ignored == "" }); i >= 0 {
			state = facts.State{Yes: true, Text: "a job of " + jobs.Seen[i].User}
		} else if len(jobs.Seen) > 0 {
			state.No, state.Text = false, jobs.Seen[0].Ignored
		}
		in.state(state, exists.Value, "present", "absent")
	}}
}
