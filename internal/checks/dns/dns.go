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
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// Kind is validate_dns.
var Kind = engine.Kind{
	Name: "dns",
	Doc: "Waits until a DNS record exists, has the right values, or is gone. " +
		"It asks over UDP, and over TCP when the answer is long or the check goes through a bastion.",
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
}

func read(s engine.Config) engine.Spec {
	name := s.Word("name", "The whole name: no search domain is added, and `/etc/hosts` is not read. For `PTR` it may be an IP address.").Required()
	recordType := s.Choice("type", "The record type. For any but `CNAME`, aliases are followed.", lookup.Types...).Default("A")
	exists := s.Bool("exists", "With `false`, the answer must be NXDOMAIN or empty, and the name must not be an alias. An error, a referral or silence proves nothing.").Default(true)
	values := s.Strings("values", "Exactly the values that the record must have, in any order. Write `MX` as `10 mail.example.com`, `SRV` as `10 5 5060 sip.example.com` "+
		"and `CAA` as `0 issue letsencrypt.org`. In names, letter case and a final dot do not matter. A `TXT` record's strings are joined, and its letter case does matter.")
	includes := s.Strings("includes", "Values that the record must have, among any others. They are written as in `values`.")
	servers := connection.ReadHostList(s.Block, "servers", "The servers to ask, as names or IP addresses, each with port 53 unless given as `host:port`. Each is retried by itself. "+
		"Defaults to the first `nameserver` in `/etc/resolv.conf` of the last bastion, or else of the machine that runs Terraform. "+
		"Windows has no such file, and that of macOS lacks a VPN's resolvers: set this there.")
	authoritative := s.Bool("authoritative", "Asks each of the zone's own name servers, which must all agree in one attempt, so that no cached answer counts. "+
		"The resolver, or each of `servers`, only finds them and follows an alias that leaves the zone. Each is asked at all its IPv4 addresses or, if none has a route, at its IPv6 addresses.").Default(false)

	if exists.Given() && !exists.Value {
		args.Forbid("with exists = false", values, includes)
	}
	if values.Given() {
		args.Forbid("with values, which is the exact set", includes)
	}
	check := dnsCheck{exists: exists.Value, authoritative: authoritative.Value}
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
	label := fmt.Sprintf("%s record of %s", recordType.Value, name.Value)
	if !check.exists {
		label = "no " + label
	}
	return engine.Spec{Label: label, Targets: s.Dialled(asked, servers.Known(), lookup.Port), NewProbe: engine.Stateless(check.run)}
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
	for _, opinion := range opinions {
		names = append(names, opinion.Name)
		subject := c.question.Type + " from " + opinion.Name
		if opinion.Address != "" {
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
