package lookup

import (
	"context"
	"encoding/binary"
	"net"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/miekg/dns"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport"
)

// answering is a machine from which every server gives the answer that a function makes.
type answering struct {
	transport.Machine
	answer func(to transport.Address, query []byte) []byte
}

func (answering) Abilities() transport.Abilities { return transport.Abilities{} }

func (a answering) Dial(_ context.Context, _ string, to transport.Address) (net.Conn, error) {
	return &answeringConn{answer: func(query []byte) []byte { return a.answer(to, query) }}, nil
}

type answeringConn struct {
	net.Conn
	answer func(query []byte) []byte
	unread strings.Reader
}

func (c *answeringConn) Write(framed []byte) (int, error) {
	reply := c.answer(framed[2:])
	c.unread.Reset(string(binary.BigEndian.AppendUint16(nil, uint16(len(reply)))) + string(reply))
	return len(framed), nil
}

func (c *answeringConn) Read(p []byte) (int, error) { return c.unread.Read(p) }
func (*answeringConn) Close() error                 { return nil }

// replying returns a server that repeats each query's id and question, between the given header and records.
func replying(flagsAndCounts, records string) Server {
	return Server{From: answering{answer: func(_ transport.Address, query []byte) []byte {
		const header, options = 12, 11
		return slices.Concat(query[:2], []byte(flagsAndCounts), query[header:len(query)-options], []byte(records))
	}}}
}

const oneAnswer = "\x85\x80\x00\x01\x00\x01\x00\x00\x00\x00"

// record is one at the name that was asked about.
func record(recordType, data string) string {
	return "\xc0\x0c" + string(binary.BigEndian.AppendUint16(nil, dns.StringToType[recordType])) + "\x00\x01\x00\x00\x00\x00\x00" +
		string([]byte{byte(len(data))}) + data
}

var wholeData = map[string]string{
	"A": "\xc0\x00\x02\x01", "AAAA": strings.Repeat("\x01", 16), "CNAME": "\x01b\x00", "NS": "\xc0\x0c", "PTR": "\x01b\x00", "TXT": "\x01a",
	"MX": "\x00\x01\x01b\x00", "SRV": "\x00\x01\x00\x02\x00\x03\x01b\x00", "CAA": "\x00\x05issue",
}

func TestARecordThatLacksAnyOfItsDataDoesNotExist(t *testing.T) {
	for _, recordType := range Types {
		data := wholeData[recordType]
		for length := range len(data) + 1 {
			answer, err := replying(oneAnswer, record(recordType, data[:length])).Ask(t.Context(), Question{Name: "a.test", Type: recordType})
			if whole := length == len(data); whole != (err == nil) || whole != (len(answer.Values) == 1) {
				t.Errorf("%s with %d of %d bytes: %+v, %v", recordType, length, len(data), answer, err)
			}
		}
	}
}

func TestAPanicWhileAskingANameServerIsOneOpinion(t *testing.T) {
	resolver := Server{From: answering{answer: func(to transport.Address, packed []byte) []byte {
		var query dns.Msg
		if query.Unpack(packed) != nil || to.Host != "" {
			panic("a fault")
		}
		data := map[uint16]string{
			dns.TypeSOA: "test. SOA ns.test. a.test. 1 1 1 1 1", dns.TypeNS: "test. NS ns.test.",
			dns.TypeA: "ns.test. A 192.0.2.1",
		}
		reply := new(dns.Msg).SetReply(&query)
		found, _ := dns.NewRR(data[query.Question[0].Qtype])
		reply.Answer = []dns.RR{found}
		packed, _ = reply.Pack()
		return packed
	}}}
	opinions, err := resolver.AskZone(t.Context(), Question{Name: "a.test", Type: "A"})
	if err != nil || len(opinions) != 1 || opinions[0].Err == nil || !strings.Contains(opinions[0].Err.Error(), "a fault") {
		t.Errorf("%+v, %v", opinions, err)
	}
}

func FuzzAnswers(f *testing.F) {
	for i, recordType := range Types {
		f.Add(uint8(i), oneAnswer, record(recordType, wholeData[recordType]))
	}
	f.Fuzz(func(t *testing.T, typeIndex uint8, flagsAndCounts, records string) {
		server, question := replying(flagsAndCounts, records), Question{Name: "a.test", Type: Types[int(typeIndex)%len(Types)]}
		answer, _ := server.Ask(t.Context(), question)
		for _, value := range answer.Values {
			if _, err := netip.ParseAddr(value); question.Type[0] == 'A' && err != nil || question.Type != "TXT" && value == "" {
				t.Errorf("%s has the value %q", question.Type, value)
			}
		}
		if opinions, err := server.AskZone(t.Context(), question); err == nil && len(opinions) == 0 {
			t.Error("no opinion, and no error")
		}
	})
}
