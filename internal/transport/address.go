package transport

import (
	"errors"
	"net"
	"net/netip"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/net/idna"
)

// Address is a machine and a port, in one spelling for each.
type Address struct {
	Host string
	Port int // Zero if none was given.
}

var (
	hostName = regexp.MustCompile(`^[a-z0-9_][a-z0-9_-]*(\.[a-z0-9_-]+)*\.?$`)
	zoneName = regexp.MustCompile(`^[A-Za-z0-9_.-]*$`)
	// A resolver reads "10.0.1" and "010.0.0.1" as addresses, but not as meant.
	numeric = regexp.MustCompile(`^([0-9]+|0x[0-9a-f]+)(\.([0-9]+|0x[0-9a-f]+))*\.?$`)
)

// ParseAddress reads a name or IP address, with or without a port. The host
// that it returns holds nothing that a shell would interpret. Errors continue
// an argument's name.
func ParseAddress(text string) (Address, error) {
	var address Address
	host := strings.TrimSpace(text)
	switch {
	case host == "":
		return address, errors.New("must not be empty")
	case strings.Contains(host, "/"):
		return address, errors.New("must be a name or an IP address, with no scheme, path or prefix length")
	case strings.Contains(host, "@"):
		return address, errors.New("must not hold a user name. Set user in the ssh or bastion block")
	}
	if name, port, err := net.SplitHostPort(host); err == nil {
		number, err := strconv.ParseUint(port, 10, 16)
		if err != nil || number == 0 {
			return address, errors.New("must have a port from 1 to 65535 after the colon")
		}
		host, address.Port = name, int(number)
	} else if strings.HasPrefix(host, "[") && strings.HasSuffix(host, "]") {
		host = host[1 : len(host)-1]
	}

	if strings.ContainsFunc(host, func(r rune) bool { return r > unicode.MaxASCII }) {
		var err error
		if host, err = idna.New(idna.MapForLookup(), idna.StrictDomainName(false)).ToASCII(host); err != nil {
			return Address{}, errors.New("is not a valid international domain name")
		}
	}
	if ip, err := netip.ParseAddr(host); err == nil && zoneName.MatchString(ip.Zone()) {
		address.Host = ip.Unmap().String()
		return address, nil
	}
	address.Host = strings.ToLower(host)
	switch {
	case numeric.MatchString(address.Host):
		return Address{}, errors.New("is not a valid IP address")
	case len(host) > 254 || !hostName.MatchString(address.Host):
		return Address{}, errors.New(`must be one name or IP address, such as "db.internal", "10.0.1.7:2222" or "[fd00::7]:22"`)
	}
	return address, nil
}

// OrPort returns the address with the given port, unless it has its own.
func (a Address) OrPort(port int) Address {
	if a.Port == 0 {
		a.Port = port
	}
	return a
}

// IsName reports whether the host has to be resolved.
func (a Address) IsName() bool {
	_, err := netip.ParseAddr(a.Host)
	return err != nil
}

func (a Address) String() string {
	if a.Port == 0 {
		return a.Host
	}
	return net.JoinHostPort(a.Host, strconv.Itoa(a.Port))
}
