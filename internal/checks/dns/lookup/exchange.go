// Package lookup asks DNS servers from a machine, and says what their answers
// prove. It keeps no cache, and asks nothing twice.
package lookup

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/miekg/dns"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// Port is where DNS servers listen.
const Port = 53

// udpSize is the largest answer that crosses common links unfragmented.
const udpSize = 1232

var (
	errSilent    = errors.New("the server did not answer in time")
	errMalformed = errors.New("the answer is not a well-formed DNS message")
	errNoData    = errors.New("the answer has a record whose data is missing")
	errTruncated = errors.New("the answer is truncated, even over TCP")
	errUnrelated = errors.New("the answer is to another question")
)

// Server is a DNS server, as one machine reaches it.
type Server struct {
	From    transport.Machine
	Address transport.Address
	// own marks one of a zone's own servers, which is not asked to recurse and must answer with authority.
	own bool
	// stub marks systemd-resolved, which claims authority for just the answers that it makes up.
	stub bool
}

// exchange returns a whole answer whose code is NOERROR or NXDOMAIN.
func (s Server) exchange(ctx context.Context, name string, recordType uint16) (*dns.Msg, error) {
	query := new(dns.Msg).SetQuestion(dns.Fqdn(name), recordType).SetEdns0(udpSize, false)
	query.RecursionDesired = !s.own
	var reply *dns.Msg
	err := errTruncated
	if s.From.Abilities().UDP {
		reply, err = s.exchangeOver(ctx, "udp", query)
	}
	if errors.Is(err, errTruncated) {
		reply, err = s.exchangeOver(ctx, "tcp", query)
	}
	switch {
	case err != nil:
		return nil, err
	case reply.Rcode == dns.RcodeServerFailure:
		return nil, verdict.Advise("the server answered SERVFAIL",
			"SERVFAIL often means a delegation to servers that lack the zone, or broken DNSSEC signatures.")
	case reply.Rcode == dns.RcodeRefused:
		return nil, verdict.Advise("the server answered REFUSED",
			"REFUSED means that the server lacks the zone, or does not resolve names for the machine that asks.")
	case reply.Rcode != dns.RcodeSuccess && reply.Rcode != dns.RcodeNameError:
		return nil, errors.New("the server answered with the error " + dns.RcodeToString[reply.Rcode])
	case len(reply.Question) != 1 || reply.Question[0].Qtype != recordType || !sameName(reply.Question[0].Name, name):
		return nil, errUnrelated
	case s.stub && reply.Authoritative:
		return s.askUpstream(ctx, name, recordType, reply)
	}
	return reply, nil
}

func (s Server) exchangeOver(ctx context.Context, network string, query *dns.Msg) (*dns.Msg, error) {
	raw, err := s.From.Dial(ctx, network, s.Address)
	if err != nil {
		return nil, err
	}
	conn := &dns.Conn{Conn: raw, UDPSize: dns.MaxMsgSize}
	defer func() { _ = conn.Close() }()
	var header dns.Header
	var packed []byte
	if err = conn.WriteMsg(query); err == nil {
		packed, err = conn.ReadMsgHeader(&header)
	}
	if err != nil && ctx.Err() != nil {
		return nil, errSilent
	} else if err != nil {
		return nil, transport.Plain(ctx, err)
	}

	reply := new(dns.Msg)
	switch err := reply.Unpack(packed); {
	case reply.Id != query.Id || !reply.Response:
		return nil, errUnrelated
	case reply.Truncated:
		return nil, errTruncated
	case err != nil, len(reply.Answer) != int(header.Ancount), len(reply.Ns) != int(header.Nscount): // Unpack overlooks records that are missing.
		return nil, errMalformed
	case slices.ContainsFunc(slices.Concat(reply.Answer, reply.Ns, reply.Extra), lacksData):
		return nil, errNoData
	}
	return reply, nil
}

func sameName(a, b string) bool { return strings.EqualFold(dns.Fqdn(a), dns.Fqdn(b)) }

// isWithin reports whether a name is a zone's own, or lies below it.
func isWithin(name, zone string) bool { return dns.IsSubDomain(dns.Fqdn(zone), dns.Fqdn(name)) }
