package lookup

import (
	"context"
	"errors"
	"slices"

	"github.com/miekg/dns"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

const maxAliases = 16

// Question is a name from [ParseOwner] and one of [Types].
type Question struct{ Name, Type string }

// Answer is what a server has shown a name to hold.
type Answer struct {
	// Values are sorted, and spelled as by [ParseValue]. Unless Unfollowed is set, none means that there are none.
	Values []string
	// Alias is where the name's CNAME records lead, if another type was asked for.
	Alias string
	// Unfollowed says that the server gave the alias, and nothing on what lies there.
	Unfollowed bool
	NoSuchName bool // NXDOMAIN, which is said of the alias if there is one.
}

// referral is the error of a server that points to those of another zone.
type referral struct {
	zone    string
	servers []nameServer
}

func (*referral) Error() string { return "the server refers to other servers in place of an answer" }

// Ask asks one question. An error means that the answer, if any, proves nothing.
func (s Server) Ask(ctx context.Context, question Question) (Answer, error) {
	reply, err := s.exchange(ctx, question.Name, dns.StringToType[question.Type])
	if err != nil {
		return Answer{}, err
	}
	answer := Answer{NoSuchName: reply.Rcode == dns.RcodeNameError}
	for name, aliases := question.Name, 0; ; aliases++ {
		answer.Values = valuesAt(reply.Answer, name, dns.StringToType[question.Type])
		targets := valuesAt(reply.Answer, name, dns.TypeCNAME)
		if len(answer.Values) > 0 || len(targets) == 0 {
			break
		}
		if aliases == maxAliases {
			return Answer{}, errors.New("the CNAME records form a loop, or too long a chain")
		}
		name, answer.Alias = targets[0], targets[0]
	}

	denies := answer.NoSuchName || ownerOf(reply.Ns, dns.TypeSOA) != ""
	delegated := ownerOf(reply.Ns, dns.TypeNS)
	recursed := reply.RecursionAvailable && !s.own
	switch {
	case len(reply.Answer) == 0 && !denies && !reply.Authoritative && delegated != "":
		return Answer{}, &verdict.Advice{
			Err:  &referral{zone: delegated, servers: nameServers(valuesAt(reply.Ns, delegated, dns.TypeNS), reply.Extra)},
			Hint: "Ask a resolver, or the servers of the zone that holds the name.",
		}
	case s.own && !reply.Authoritative:
		return Answer{}, verdict.Advise("the server answered without authority for the zone",
			"The zone's NS records name a server that lacks it, or something on the way answers DNS in that server's place.")
	case len(answer.Values) > 0 && answer.NoSuchName:
		return Answer{}, errMalformed
	case len(answer.Values) > 0:
	case answer.Alias != "":
		answer.Unfollowed = !denies && (!recursed || delegated != "")
	case len(reply.Answer) > 0:
		return Answer{}, errUnrelated
	case !denies && !recursed && !reply.Authoritative:
		return Answer{}, errors.New("the server neither holds the zone nor resolves names")
	}
	return answer, nil
}

func valuesAt(records []dns.RR, name string, recordType uint16) []string {
	var values []string
	for _, record := range records {
		if header := record.Header(); header.Rrtype == recordType && header.Class == dns.ClassINET && sameName(header.Name, name) {
			values = append(values, valueOf(record))
		}
	}
	slices.Sort(values)
	return slices.Compact(values)
}

// ownerOf returns the name of the first record of a type, or "".
func ownerOf(records []dns.RR, recordType uint16) string {
	for _, record := range records {
		if record.Header().Rrtype == recordType {
			return plainName(record.Header().Name)
		}
	}
	return ""
}
