package facts

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// This file recognises the lines that every cron reads alike. It does not try to list
// the others, which one refuses, another skips and a third misreads.

var cronShorthands = map[string]string{
	"@yearly": "0 0 1 1 *", "@annually": "0 0 1 1 *", "@monthly": "0 0 1 * *", "@weekly": "0 0 * * 0",
	"@daily": "0 0 * * *", "@midnight": "0 0 * * *", "@hourly": "0 * * * *",
}

type cronField struct {
	low, high int
	names     string
}

var cronFields = [...]cronField{
	{0, 59, ""}, {0, 23, ""}, {1, 31, ""}, {1, 12, "jan feb mar apr may jun jul aug sep oct nov dec"}, {0, 7, "sun mon tue wed thu fri sat"},
}

const dayField, monthField, weekdayField = 2, 3, 4

func (f cronField) number(text string) (int, bool) {
	if i := slices.Index(strings.Fields(f.names), strings.ToLower(text)); i >= 0 {
		return f.low + i, true
	}
	n, err := strconv.ParseUint(text, 10, 8)
	return int(n), err == nil && len(text) <= 2 && f.low <= int(n) && int(n) <= f.high
}

// values returns a bit for each value that a field selects. Only cronie has random ones, as in "0~30".
func (f cronField) values(text string, random bool) (bits uint64, valid bool) {
	for item := range strings.SplitSeq(text, ",") {
		span, stepText, stepped := strings.Cut(item, "/")
		from, to, isRange := strings.Cut(span, "-")
		if least, most, found := strings.Cut(item, "~"); found && random {
			from, to, isRange, stepped = least, most, true, false
			if from == "" {
				from = strconv.Itoa(f.low)
			}
			if to == "" {
				to = strconv.Itoa(f.high)
			}
		} else if span == "*" {
			from, to, isRange = strconv.Itoa(f.low), strconv.Itoa(f.high), true
		} else if !isRange {
			to = from
		}
		first, validFirst := f.number(from)
		last, validLast := f.number(to)
		step, validStep := 1, true
		if stepped {
			step, validStep = cronField{low: 1, high: 99}.number(stepText)
		}
		if !validFirst || !validLast || !validStep || first > last || stepped && !isRange {
			return 0, false
		}
		for n := first; n <= last; n += step {
			bits |= 1 << n
		}
	}
	return bits, true
}

// schedule is when a job runs.
type schedule struct {
	key   string // The same for all ways to write it.
	valid bool
	never bool // As on 30 February.
}

// parseSchedule reads one word that begins with @, or five fields.
func parseSchedule(words []string, random bool) schedule {
	written := strings.Join(words, " ")
	if fields, found := cronShorthands[written]; found {
		words = strings.Fields(fields)
	}
	if len(words) != len(cronFields) {
		return schedule{key: written, valid: written == "@reboot"}
	}
	var bits [len(cronFields)]uint64
	for i, field := range cronFields {
		var valid bool
		if bits[i], valid = field.values(words[i], random); !valid {
			return schedule{key: written}
		}
	}
	const sundays = 1 | 1<<7
	if bits[weekdayField]&sundays != 0 {
		bits[weekdayField] |= sundays
	}
	// Unless one of them begins with a star, the day or the weekday is enough.
	both := words[dayField][0] == '*' || words[weekdayField][0] == '*'
	s := schedule{key: fmt.Sprint(bits, both), valid: true, never: both}
	for month, days := range [...]int{31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31} {
		s.never = s.never && (bits[monthField]&(2<<month) == 0 || bits[dayField]&(2<<days-1) == 0)
	}
	if strings.Contains(written, "~") {
		s.key = written
	}
	return s
}

// cronLine is a line with a schedule.
type cronLine struct {
	schedule
	unlogged bool     // It begins with cronie's hyphen.
	rest     []string // The user, in a system crontab, and the command.
}

func parseCronLine(line string, random bool) (job cronLine, isJob bool) {
	words, length := strings.Fields(line), len(cronFields)
	if len(words) == 0 || words[0][0] == '#' {
		return job, false
	}
	if words[0], job.unlogged = strings.CutPrefix(words[0], "-"); strings.HasPrefix(words[0], "@") {
		length = 1
	}
	if len(words) <= length {
		return job, false
	}
	job.schedule, job.rest = parseSchedule(words[:length], random), words[length:]
	return job, true
}

func (l cronLine) entry(command []string) string { return l.key + " " + strings.Join(command, " ") }

// maxCronLine is within the 1,000 bytes that cron has for a command or a variable.
const maxCronLine = 990

var (
	cronComment  = regexp.MustCompile(`^[ \t]*(#[^\x00]*)?$`)
	cronVariable = regexp.MustCompile(`^[ \t]*([A-Za-z_]\w*)[ \t]*=[ \t]*("[^"]*"|'[^']*'|[^"' \t].*?)[ \t]*$`)
	// cron parts words only at spaces and tabs.
	oddCronCharacter = regexp.MustCompile(`[\x00-\x08\x0a-\x1f\x{85}\x{a0}\x{1680}\x{2000}-\x{200a}\x{2028}\x{2029}\x{202f}\x{205f}\x{3000}]`)
)

// isPlainCronLine reports whether a line is certainly a valid comment, variable or job.
func isPlainCronLine(line string, system, cronie bool) bool {
	if cronComment.MatchString(line) {
		return true
	}
	if len(line) > maxCronLine || oddCronCharacter.MatchString(line) {
		return false
	}
	job, isJob := parseCronLine(line, cronie)
	if !isJob || !job.valid {
		return cronVariable.MatchString(line)
	}
	command := job.rest
	if system {
		command = command[1:]
	}
	return len(command) > 0 && !strings.ContainsAny(command[0][:1], "*-") && (cronie || !job.unlogged)
}
