package facts

import (
	_ "embed"
	"errors"
	"slices"
	"strings"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// OpenSSH is what sshd or ssh reports of its settings, by keyword in lower case.
type OpenSSH struct {
	Values map[string][]string
	// Overrides are sshd's lines under Match, which its report leaves out.
	Overrides map[string][]Override
}

// Override is a setting for only some connections.
type Override struct {
	Value string
	Place string // A file and a line, as "path:line".
}

// OpenSSH asks "sshd" or "ssh", and gives [ErrMissing] if it is not installed. connection may be
// empty. Otherwise it is what sshd -C takes, or for ssh a destination.
func (q *Query) OpenSSH(program, connection string) Fact[OpenSSH] {
	if program == "sshd" {
		return sshdTopic.ask(q, connection, "")
	}
	return sshTopic.ask(q, connection, "")
}

//go:embed scripts/openssh.sh
var opensshScript string

var sshTopic = topic[OpenSSH]{
	source: source{function: "show_ssh", code: opensshScript},
	read: func(r reply) ([]answer[OpenSSH], error) {
		settings, _, err := readOpenSSH(&r, "ssh")
		return only(settings), err
	},
}

var sshdTopic = topic[OpenSSH]{
	source: source{function: "show_sshd", code: opensshScript},
	read: func(r reply) ([]answer[OpenSSH], error) {
		settings, log, err := readOpenSSH(&r, "sshd")
		if err != nil || r.group != "" {
			return only(settings), err
		}
		lines := r.next()
		if lines.status == 1 && lines.text == "" && strings.Contains(log, "load_server_config: filename ") {
			return only(settings), nil
		}
		if lines.status != 0 {
			return nil, errors.New("the files that sshd reads could not be searched for Match blocks")
		}
		settings.Overrides = findOverrides(log, lines.lines())
		return only(settings), nil
	},
}

func readOpenSSH(r *reply, program string) (_ OpenSSH, log string, _ error) {
	installed, report, said := r.next(), r.next(), r.next()
	if installed.status > 0 {
		return OpenSSH{}, "", ErrMissing
	}
	log = strings.ReplaceAll(said.text, "\r", "")
	if report.status != 0 {
		if strings.Contains(log, "no hostkeys available") {
			return OpenSSH{}, "", verdict.Advise("sshd reports its settings only if it can read its host keys", sudoHint)
		}
		// The last line only counts the faults.
		complaints := slices.DeleteFunc(record{text: log}.lines(), func(line string) bool { return strings.Contains(line, ": terminating, ") })
		return OpenSSH{}, "", record{strings.Join(complaints, "\n"), report.status}.failure(program)
	}
	values := map[string][]string{}
	for _, line := range report.lines() {
		keyword, value, _ := strings.Cut(line, " ")
		keyword = strings.ToLower(strings.TrimSuffix(keyword, ":"))
		values[keyword] = append(values[keyword], strings.TrimSpace(value))
	}
	if values["port"] == nil {
		return OpenSSH{}, "", errGarbled
	}
	return OpenSSH{Values: values}, log, nil
}

var (
	sshdInclusion = lazyPattern(`(?m)^debug2: (.+) line (\d+): including (.+)$`)
	sshdLine      = lazyPattern(`^(.+?):(\d+):\s*"?(\w+)"?\s*=?\s*(.*?)(?:\s+#.*)?\s*$`)
)

// findOverrides takes what grep printed of sshd's files. A Match lasts to the end of its file, and covers what that includes.
func findOverrides(log string, lines []string) map[string][]Override {
	included := map[string][]string{} // By place.
	for _, parts := range sshdInclusion().FindAllStringSubmatch(log, -1) {
		place := parts[1] + ":" + parts[2]
		included[place] = append(included[place], parts[3])
	}
	overrides, whollyConditional := map[string][]Override{}, map[string]bool{}
	var file string
	var underMatch bool
	for _, line := range lines { // A file is after the one that includes it.
		parts := sshdLine().FindStringSubmatch(line)
		if parts == nil {
			continue
		}
		if parts[1] != file {
			file, underMatch = parts[1], whollyConditional[parts[1]]
		}
		keyword, place := strings.ToLower(parts[3]), file+":"+parts[2]
		if underMatch = underMatch || keyword == "match"; !underMatch {
			continue
		}
		for _, path := range included[place] {
			whollyConditional[path] = true
		}
		if current, renamed := RenamedSSHKeywords[keyword]; renamed {
			keyword = current
		}
		overrides[keyword] = append(overrides[keyword], Override{SingleSpaced(strings.ReplaceAll(parts[4], `"`, "")), place})
	}
	return overrides
}

// RenamedSSHKeywords gives the present names of keywords that OpenSSH still accepts under older ones.
var RenamedSSHKeywords = map[string]string{
	"challengeresponseauthentication": "kbdinteractiveauthentication", "skeyauthentication": "kbdinteractiveauthentication",
	"pubkeyacceptedkeytypes": "pubkeyacceptedalgorithms", "hostbasedacceptedkeytypes": "hostbasedacceptedalgorithms",
	"dsaauthentication": "pubkeyauthentication", "keepalive": "tcpkeepalive",
}
