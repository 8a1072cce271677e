package lookup

import (
	"errors"
	"fmt"
	"net/netip"
	"regexp"
	"strconv"
	"strings"

	"github.com/miekg/dns"
	"golang.org/x/net/idna"
)

// Types lists the record types that can be looked up.
var Types = []string{"A", "AAAA", "CNAME", "MX", "NS", "TXT", "SRV", "CAA", "PTR"}

var (
	labels = regexp.MustCompile(`^(\*\.)?([a-z0-9_-]{1,63}\.)+$`)
	// Zones for part of a network have names like 0/25.2.0.192.in-addr.arpa.
	reverseLabels = regexp.MustCompile(`^([a-z0-9_/-]{1,63}\.)+arpa\.$`)
	international = idna.New(idna.MapForLookup(), idna.StrictDomainName(false))
)

// parseName returns a name in lower-case ASCII with no final dot. Errors
// continue an argument's name.
func parseName(text string) (string, error) {
	text = strings.ToLower(strings.TrimSpace(text))
	if _, err := netip.ParseAddr(text); err == nil {
		return "", errors.New("must be a name, not an IP address")
	}
	if strings.ContainsFunc(text, func(r rune) bool { return r > '~' }) {
		if ascii, err := international.ToASCII(text); err == nil {
			text = ascii
		}
	}
	if name := dns.Fqdn(text); len(name) <= 254 && (labels.MatchString(name) || reverseLabels.MatchString(name)) {
		return plainName(name), nil
	}
	return "", errors.New(`must be a domain name such as "www.example.com", with no scheme, port or path`)
}

// ParseOwner is parseName for the name that is asked about, which for PTR may be an IP address.
func ParseOwner(recordType, text string) (string, error) {
	address, err := netip.ParseAddr(strings.TrimSpace(text))
	switch {
	case err != nil:
		return parseName(text)
	case recordType != "PTR":
		return "", errors.New(`is an IP address, which only type = "PTR" can look up`)
	}
	name, err := dns.ReverseAddr(address.WithZone("").String())
	return plainName(name), err
}

func plainName(name string) string {
	if name == "." {
		return name
	}
	return strings.TrimSuffix(strings.ToLower(name), ".")
}

// ParseValue returns a record's value in the one spelling that answers have.
// Errors continue an argument's name.
func ParseValue(recordType, text string) (string, error) {
	switch recordType {
	case "A", "AAAA":
		address, err := netip.ParseAddr(strings.TrimSpace(text))
		if err != nil || address.Zone() != "" || address.Is4() != (recordType == "A") {
			return "", errors.New(`must be an IPv4 address for the type "A", or an IPv6 address for "AAAA". For a name, set type = "CNAME"`)
		}
		return address.String(), nil
	case "MX":
		return parseNumbersAndName(text, 1, `a preference and a name, such as "10 mail.example.com"`)
	case "SRV":
		return parseNumbersAndName(text, 3, `a priority, weight, port and name, such as "10 5 5060 sip.example.com"`)
	case "CAA":
		return parseCAA(text)
	case "TXT":
		return parseTXT(text), nil
	}
	return parseName(text)
}

func parseNumbersAndName(text string, numbers int, form string) (string, error) {
	wrong := errors.New("must be " + form)
	fields := strings.Fields(text)
	if len(fields) != numbers+1 {
		return "", wrong
	}
	for i, field := range fields[:numbers] {
		number, err := strconv.ParseUint(field, 10, 16)
		if err != nil {
			return "", wrong
		}
		fields[i] = strconv.FormatUint(number, 10)
	}
	if fields[numbers] != "." { // The root says that there is no such service.
		name, err := parseName(fields[numbers])
		if err != nil {
			return "", wrong
		}
		fields[numbers] = name
	}
	return strings.Join(fields, " "), nil
}

var caaForm = regexp.MustCompile(`^\s*(\d+)\s+([A-Za-z0-9]+)\s+(\S.*?)\s*$`)

func parseCAA(text string) (string, error) {
	if parts := caaForm.FindStringSubmatch(text); parts != nil {
		if flags, err := strconv.ParseUint(parts[1], 10, 8); err == nil {
			return caaValue(uint8(flags), parts[2], parseTXT(parts[3])), nil
		}
	}
	return "", errors.New(`must be flags, a tag and a value, such as "0 issue letsencrypt.org"`)
}

func caaValue(flags uint8, tag, value string) string {
	if tag = strings.ToLower(tag); strings.HasPrefix(tag, "issue") {
		domain, _, _ := strings.Cut(value, ";")
		value = strings.ToLower(domain) + value[len(domain):]
	}
	return fmt.Sprintf("%d %s %q", flags, tag, value)
}

const maxTXTString = 255

var (
	quoted     = regexp.MustCompile(`"((?:[^"\\]|\\.)*)"`)
	onlyQuoted = regexp.MustCompile(`^\s*(` + quoted.String() + `\s*)+$`)
	escape     = regexp.MustCompile(`\\(\d{3}|.)`)
)

// parseTXT takes the text itself, the quoted strings of a zone file, or a long
// text that is split with "" as Route 53 wants it.
func parseTXT(text string) string {
	if onlyQuoted.MatchString(text) {
		var joined strings.Builder
		for _, part := range quoted.FindAllStringSubmatch(text, -1) {
			joined.WriteString(unescape(part[1]))
		}
		return joined.String()
	}
	if len(text) > maxTXTString {
		text = strings.NewReplacer(`""`, "", `" "`, "").Replace(text)
	}
	return strings.TrimRight(text, "\r\n")
}

func unescape(text string) string {
	return escape.ReplaceAllStringFunc(text, func(escaped string) string {
		if code, err := strconv.ParseUint(escaped[1:], 10, 8); err == nil && len(escaped) == 4 {
			return string([]byte{byte(code)})
		}
		return escaped[1:]
	})
}

// valueOf spells a record of one of [Types] as [ParseValue] does.
func valueOf(record dns.RR) string {
	switch r := record.(type) {
	case *dns.A:
		return r.A.String()
	case *dns.AAAA:
		address, _ := netip.AddrFromSlice(r.AAAA)
		return address.String()
	case *dns.CNAME:
		return plainName(r.Target)
	case *dns.NS:
		return plainName(r.Ns)
	case *dns.PTR:
		return plainName(r.Ptr)
	case *dns.MX:
		return fmt.Sprintf("%d %s", r.Preference, plainName(r.Mx))
	case *dns.SRV:
		return fmt.Sprintf("%d %d %d %s", r.Priority, r.Weight, r.Port, plainName(r.Target))
	case *dns.CAA:
		return caaValue(r.Flag, r.Tag, r.Value)
	case *dns.TXT:
		return unescape(strings.Join(r.Txt, ""))
	}
	return record.String()
}

// lacksData is true of a record that ends before its last field. The library accepts those, since updates use them.
func lacksData(record dns.RR) bool {
	switch r := record.(type) {
	case *dns.MX:
		return r.Mx == ""
	case *dns.SRV:
		return r.Target == ""
	case *dns.CAA:
		return r.Tag == ""
	}
	return record.Header().Rdlength == 0 && record.Header().Rrtype != dns.TypeOPT
}
