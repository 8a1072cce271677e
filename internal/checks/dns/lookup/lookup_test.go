package lookup

import (
	"errors"
	"strings"
	"testing"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/local"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

func TestWindowsIsToldToNameItsResolver(t *testing.T) {
	t.Parallel()
	_, err := readFile(t.Context(), local.Machine(), "windows", resolvConf)
	if advice, ok := errors.AsType[*verdict.Advice](err); !ok || !advice.Final || !strings.Contains(advice.Hint, "servers") {
		t.Errorf("got %#v", err)
	}
}

func TestNamesHaveOneSpelling(t *testing.T) {
	t.Parallel()
	for _, c := range [][3]string{
		{"A", " WWW.Example.COM.\r\n", "www.example.com"},
		{"A", "*.example.com", "*.example.com"},
		{"TXT", "_dmarc.Bücher.example", "_dmarc.xn--bcher-kva.example"},
		{"PTR", "192.0.2.1", "1.2.0.192.in-addr.arpa"},
		{"PTR", "1.0/25.2.0.192.in-addr.arpa", "1.0/25.2.0.192.in-addr.arpa"},
		{"A", "example.com/health", ""},
		{"A", "example.com:53", ""},
		{"A", "a..example", ""},
		{"A", ".", ""},
		{"A", "a b.example", ""},
		{"A", strings.Repeat("a", 64) + ".example", ""},
		{"A", strings.Repeat("a.", 128), ""},
	} {
		if got, err := ParseOwner(c[0], c[1]); got != c[2] || (err == nil) != (c[2] != "") {
			t.Errorf("%s %q: got %q, %v; want %q", c[0], c[1], got, err, c[2])
		}
	}
}
