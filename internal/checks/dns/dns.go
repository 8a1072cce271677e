// Package dns is validate_dns.
package dns

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/checks/dns/lookup"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/connection"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine/pace"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// Kind is validate_dns.
var Kind = engine.Kind{
	Name: "dns",
	Doc: "Waits until a DNS record exists, has the right values, or is gone. " +
		"It asks over UDP, and over TCP when the answer is long or the check goes through a bastion. " +
		"Once a server has given a wrong answer, the right one must come 10 times running, " +
		"so that retries cannot pick a lucky one from a weighted record or a pool of resolvers.",
	Observed: []*args.Field{
		{Name: "values", Type: args.StringList, Doc: "The record's values, sorted. With `authoritative`, all that any server gave."},
		{Name: "name_servers", Type: args.StringList, Doc: "With `authoritative`, the zone's servers."},
	},
	Read: read,
}

type dnsCheck struct {
	question      lookup.Question
	exists        bool
	values        []string // Sorted.
	includes      []string
	authoritative bool
	sensitive     bool
}

func read(s engine.Config) engine.Spec {
	name := s.Word("name", "The fully qualified name to look up. No search domain is added, and `/etc/hosts` is not read. "+
		"For `PTR` it may be an IP address.").Required()
	recordType := s.Choice("type", "The record type. For every type but `CNAME`, aliases are followed.", lookup.Types...).Default("A")
	exists := s.Bool("exists", "Set it to `false` to wait until the record is gone. The server must then answer NXDOMAIN, or that the name has no "+
		"record of this type, and the name must not be an alias (CNAME). An error or a timeout does not count.").Default(true)
	values := s.Strings("values", "The values that the record must have, in any order, and no others. "+
		"Write `MX` as `10 mail.example.com`, `SRV` as `10 5 5060 sip.example.com` and `CAA` as `0 issue letsencrypt.org`. "+
		"In names, letter case and a final dot do not matter. The strings of a `TXT` record are joined, and there letter case does matter.")
	includes := s.Strings("includes", "Values that the record must have, though it may have others too. They are written as in `values`.")
	servers := connection.ReadHostList(s.Block, "servers", "The DNS servers to ask, as names or IP addresses, "+
		"with port 53 unless given as `host:port`. Each is checked separately. "+
		"Defaults to the first `nameserver` in `/etc/resolv.conf` of the last bastion, or else of the machine that "+
		"runs Terraform. Where systemd-resolved would answer from `/etc/hosts`, its upstream server is asked instead. "+
		"Set `servers` on Windows, which has no such file, and on macOS to use a VPN's resolvers.")
	authoritative := s.Bool("authoritative", "Asks the zone's own name servers, so that no cached answer counts. All must give the right answer "+
		"in the same attempt. The resolver, or each of `servers`, is used only to find them, and to follow an alias out of the zone. "+
		"Each name server is asked at all its IPv4 addresses or, if none has a route, at its IPv6 addresses.").Default(false)

	if exists.Given() && !exists.Value {
		args.Forbid("with exists = false", values, includes)
	}
	if values.Given() {
		args.Forbid("with values, which is the exact set", includes)
	}
	check := dnsCheck{exists: exists.Value, authoritative: authoritative.Value, sensitive: s.Sensitive()}
	if recordType.Known() {
		parseValue := func(text string) (string, error) { return lookup.ParseValue(recordType.Value, text) }
		owner := args.Parse(name, func(text string) (string, error) { return lookup.ParseOwner(recordType.Value, text) })
		check.question = lookup.Question{Name: owner.Value, Type: recordType.Value}
		check.values, check.includes = sortedSet(args.ParseEach(values, parseValue).Value), args.ParseEach(includes, parseValue).Value
	}

	asked := servers.Value
	if servers.Absent() {
		asked = []connection.Target{{Name: "resolver", Kind: connection.Implied}}
		if check.authoritative {
			asked[0].Name = "name servers"
		}
	}
	label := recordType.Value + " record"
	if !check.sensitive {
		label += " of " + name.Value
	}
	if !check.exists {
		label = "no " + label
	}
	newProbe := func(*engine.Run, connection.Target) engine.Probe { return pace.Confirm(check.run, pace.Repeats) }
	return engine.Spec{Label: label, Targets: s.Dialled(asked, servers.Known(), lookup.Port), NewProbe: newProbe}
}

func sortedSet(items []string) []string { return slices.Compact(slices.Sorted(slices.Values(items))) }

func (c dnsCheck) run(ctx context.Context, at engine.Site) verdict.Attempt {
	server, subject := lookup.Server{From: at.Machine, Address: at.Address}, c.question.Type
	if at.Kind == connection.Implied {
		var err error
		if server, err = lookup.Resolver(ctx, at.Machine); err != nil {
			return verdict.Aborted("resolver", err)
		}
		subject += " from " + server.Address.Host
	}
	if c.authoritative {
		return c.askZone(ctx, server)
	}
	answer, err := server.Ask(ctx, c.question)
	if err != nil {
		return verdict.Aborted(subject, err)
	}
	attempt := verdict.Attempt{Findings: c.judge(subject, answer)}
	if !answer.Unfollowed {
		attempt.Observe("values", args.StringsValue(answer.Values))
	}
	return attempt
}

func (c dnsCheck) askZone(ctx context.Context, resolver lookup.Server) verdict.Attempt {
	opinions, err := resolver.AskZone(ctx, c.question)
	if err != nil {
		return verdict.Aborted("finding the zone's servers", err)
	}
	var attempt verdict.Attempt
	var names, values []string
	for i, opinion := range opinions {
		names = append(names, opinion.Name)
		subject := c.question.Type + " from " + opinion.Name
		if c.sensitive { // The servers' names give the zone away.
			subject = fmt.Sprint(c.question.Type, " from name server ", i+1)
		} else if opinion.Address != "" {
			subject += " (" + opinion.Address + ")"
		}
		if opinion.Err != nil {
			attempt.Add(verdict.Undecided(subject, opinion.Err))
			continue
		}
		attempt.Add(c.judge(subject, opinion.Answer)...)
		values = sortedSet(append(values, opinion.Values...))
		attempt.Observe("values", args.StringsValue(values))
	}
	attempt.Observe("name_servers", args.StringsValue(sortedSet(names)))
	return attempt
}

func (c dnsCheck) judge(subject string, answer lookup.Answer) []verdict.Finding {
	got, found := c.describe(answer), len(answer.Values) > 0
	switch {
	case !c.exists:
		// An alias that leads nowhere is still a record, and one that others may take over.
		return []verdict.Finding{verdict.Judge(subject, !found && answer.Alias == "", "no record", got)}
	case answer.Unfollowed:
		return []verdict.Finding{verdict.Undecided(subject, verdict.Advise("the name is an alias, and the server does not say what its target holds",
			`To check the alias itself, set type = "CNAME". To follow it, ask a resolver.`))}
	case c.values != nil:
		return []verdict.Finding{verdict.Judge(subject, slices.Equal(answer.Values, c.values), c.list(c.values...), got)}
	case c.includes == nil:
		return []verdict.Finding{verdict.Judge(subject, found, "a record", got)}
	}
	findings := make([]verdict.Finding, len(c.includes))
	for i, value := range c.includes {
		findings[i] = verdict.Judge(subject, slices.Contains(answer.Values, value), c.list(value)+" among the values", got)
	}
	return findings
}

func (c dnsCheck) describe(answer lookup.Answer) string {
	text := c.list(answer.Values...)
	switch {
	case answer.Unfollowed:
		return "an alias of " + answer.Alias
	case answer.NoSuchName:
		text = "no such name"
	case len(answer.Values) == 0:
		text = "no record of this type"
	}
	if answer.Alias != "" {
		text += ", as an alias of " + answer.Alias
	}
	return text
}

func (c dnsCheck) list(values ...string) string {
	if c.question.Type == "TXT" {
		values = slices.Clone(values)
		for i, value := range values {
			values[i] = verdict.Quote(value)
		}
	}
	return strings.Join(values, ", ")
}
