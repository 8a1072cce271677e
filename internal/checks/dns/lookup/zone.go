package lookup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/miekg/dns"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// maxServers bounds the name servers of one attempt, and the addresses of each.
const maxServers = 64

var errTooManyServers = fmt.Errorf("there are more than %d name servers, or addresses of one", maxServers)

// Opinion is what one of a zone's own servers says, at one of its addresses.
type Opinion struct {
	Name    string
	Address string // Empty if none was found.
	Answer
	Err error
}

type nameServer struct {
	name string
	glue map[string][]string // Addresses that came with a referral, by type.
}

var addressTypes = []string{"A", "AAAA"}

func nameServers(names []string, extra []dns.RR) []nameServer {
	servers := make([]nameServer, len(names))
	for i, name := range names {
		servers[i] = nameServer{name: name, glue: map[string][]string{}}
		for _, addressType := range addressTypes {
			servers[i].glue[addressType] = valuesAt(extra, name, dns.StringToType[addressType])
		}
	}
	return servers
}

// AskZone asks each server of the zone that holds a name, and returns at least
// one opinion. s is a resolver: it finds those servers, and follows an alias
// that leaves the zone.
func (s Server) AskZone(ctx context.Context, question Question) ([]Opinion, error) {
	zone, err := s.findZone(ctx, question.Name)
	if err != nil {
		return nil, err
	}
	listed, err := s.Ask(ctx, Question{Name: zone, Type: "NS"})
	if err != nil {
		return nil, err
	}
	if len(listed.Values) == 0 || listed.Alias != "" {
		return nil, errNoZone
	}

	// A resolver that has cached "no" for a new zone names its parent, whose servers refer onward.
	var opinions []Opinion
	asked := 0
	for pending := []*referral{{zone: zone, servers: nameServers(listed.Values, nil)}}; len(pending) > 0; pending = pending[1:] {
		current := pending[0]
		if asked += len(current.servers); asked > maxServers {
			return nil, errTooManyServers
		}
		for _, opinion := range inParallel(current.servers, func(server nameServer) []Opinion { return s.askNameServer(ctx, server, question) }) {
			next, referred := errors.AsType[*referral](opinion.Err)
			if !referred || opinion.Address == "" || len(next.servers) == 0 || !isWithin(question.Name, next.zone) ||
				isWithin(current.zone, next.zone) {
				opinions = append(opinions, opinion)
			} else if !slices.ContainsFunc(pending, next.same) {
				pending = append(pending, next)
			}
		}
	}
	slices.SortStableFunc(opinions, func(a, b Opinion) int { return cmp.Compare(a.Name, b.Name) })
	return opinions, nil
}

func (r *referral) same(other *referral) bool {
	return r.zone == other.zone && slices.EqualFunc(r.servers, other.servers, func(a, b nameServer) bool { return a.name == b.name })
}

var errNoZone = verdict.Advise("the resolver knows no zone, with NS records, that holds the name",
	"To ask servers that are not delegated to yet, list them in servers and leave authoritative out.")

// findZone returns the closest zone that holds a name. It first asks about a
// name below that one, so as not to have the resolver cache a "no" for a record
// that is about to appear.
func (s Server) findZone(ctx context.Context, name string) (string, error) {
	candidate := "_zone." + name
	if _, valid := dns.IsDomainName(candidate); !valid {
		candidate = name
	}
	for ; candidate != ""; _, candidate, _ = strings.Cut(candidate, ".") {
		reply, err := s.exchange(ctx, candidate, dns.TypeSOA)
		if err != nil {
			return "", err
		}
		// Beside an alias, the SOA record is that of its target.
		zone := cmp.Or(ownerOf(reply.Answer, dns.TypeSOA), ownerOf(reply.Ns, dns.TypeSOA))
		if zone != "" && isWithin(name, zone) && ownerOf(reply.Answer, dns.TypeCNAME) == "" {
			return zone, nil
		}
	}
	return "", errNoZone
}

// askNameServer asks at each IPv4 address, or at each IPv6 address if there is
// no IPv4 address with a route to it: few machines have routes of both kinds.
func (s Server) askNameServer(ctx context.Context, server nameServer, question Question) []Opinion {
	opinions := []Opinion{{Name: server.name, Err: errors.New("the name server has no address")}}
	for _, addressType := range addressTypes {
		addresses := server.glue[addressType]
		if len(addresses) == 0 {
			found, err := s.Ask(ctx, Question{Name: server.name, Type: addressType})
			if err != nil {
				return []Opinion{{Name: server.name, Err: fmt.Errorf("looking up the name server's address: %w", err)}}
			}
			addresses = found.Values
		}
		if len(addresses) > maxServers {
			return []Opinion{{Name: server.name, Err: errTooManyServers}}
		}
		if len(addresses) == 0 {
			continue
		}
		opinions = inParallel(addresses, func(address string) []Opinion {
			answer, err := s.askAt(ctx, address, question)
			return []Opinion{{Name: server.name, Address: address, Answer: answer, Err: err}}
		})
		if slices.ContainsFunc(opinions, func(o Opinion) bool { return !transport.IsNoRoute(o.Err) }) {
			break
		}
	}
	return opinions
}

func (s Server) askAt(ctx context.Context, address string, question Question) (Answer, error) {
	own := Server{From: s.From, Address: transport.Address{Host: address, Port: Port}, own: true}
	answer, err := own.Ask(ctx, question)
	if err != nil || !answer.Unfollowed {
		return answer, err
	}
	beyond, err := s.Ask(ctx, Question{Name: answer.Alias, Type: question.Type})
	if err != nil {
		// Not wrapped: a referral by the resolver is not one by the zone's server.
		return Answer{}, errors.New("following the alias at the resolver: " + err.Error())
	}
	beyond.Alias = cmp.Or(beyond.Alias, answer.Alias)
	return beyond, nil
}

func inParallel[T any](items []T, ask func(T) []Opinion) []Opinion {
	each := make([][]Opinion, len(items))
	var asking sync.WaitGroup
	for i, item := range items {
		asking.Go(func() {
			panicked := engine.Survive(func() verdict.Attempt {
				each[i] = ask(item)
				return verdict.Attempt{}
			})
			for _, finding := range panicked.Findings {
				each[i] = []Opinion{{Name: "a name server", Err: verdict.Advise(finding.Reason, finding.Hint)}}
			}
		})
	}
	asking.Wait()
	return slices.Concat(each...)
}
