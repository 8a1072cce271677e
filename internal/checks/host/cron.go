package host

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/checks/host/facts"
)

var cronEntry = regexp.MustCompile(`^(@[a-z]+|-?[0-9*~]\S*( [0-9A-Za-z*~]\S*){4}) \S`)

// readCronBlock names the job by its position, since it holds a command's text.
func readCronBlock(b *args.Block, q *facts.Query) factBlock {
	entry := b.Word("entry", "The whole line, with the schedule and the command, such as `0 3 * * * /usr/local/bin/backup`. "+
		"Spacing does not matter, `@daily` is the same as `0 0 * * *`, and you may leave out the user column of a system crontab.").
		Required().Check(func(entry string) error {
		if strings.Contains(entry, "\n") || !cronEntry.MatchString(facts.SingleSpaced(entry)) {
			return errors.New("must be one whole line, with five fields or a word such as @daily before the command. " +
				"To look for part of a line, use a file block")
		}
		return nil
	})
	exists := b.Bool("exists", "With `true`, cron must be running and must accept the job, which depends on its file's name, owner, mode "+
		"and other lines. With `false`, no crontab may have the line, even one that cron ignores. "+
		"Only as root does the check see an expired account, or the mode of a user's own crontab.").Default(true)
	user := b.Word("user", "Counts only jobs that run as this user. By default, the jobs of all users count, "+
		"and only root can read them all.").Check(checkAccountName)

	fact := q.CronJob(entry.Value, user.Value)
	return factBlock{fmt.Sprint("cron ", b.Position()), steadyState(exists.Value, func(in judging) {
		job, known := learn(in, fact)
		if !known {
			return
		}
		if job.No {
			in.absent()
		}
		in.state(job, exists.Value, "present", "absent")
	})}
}
