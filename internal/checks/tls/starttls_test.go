package tls

import (
	"io"
	"slices"
	"strings"
	"testing"
)

var preludes = []struct{ protocol, replies, want string }{
	{"smtp", "220-one\r\n220 two\r\n250-a\r\n250 STARTTLS\r\n220 go\r\n", ""},
	{"smtp", "220 a\r\n250 a\r\n454 no certificate\r\n", "declined"},
	{"smtp", "421 busy\r\n", "declined"},
	{"smtp", "220 a\r\n", "EOF"},
	{"smtp", "* OK\r\n", "does not speak"},
	{"imap", "* OK\r\n* CAPABILITY\r\na ok go\r\n", ""},
	{"imap", "* OK\r\na BAD no\r\n", "declined"},
	{"imap", "* PREAUTH\r\n", "declined"},
	{"imap", strings.Repeat("* OK\r\n", maxPrelude), "EOF"},
	{"imap", "220 a\r\n", "does not speak"},
	{"ldap", "\x30\x84\x00\x00\x00\x10\x02\x01\x01\x78\x84\x00\x00\x00\x07\x0a\x01\x00\x04\x00\x04\x00", ""}, // Padded lengths.
	{"ldap", "\x30\x0c\x02\x01\x01\x78\x07\x0a\x01\x02\x04\x00\x04\x00", "result code 2"},
	{"ldap", "\x30\x84\xff\xff\xff\xff", "EOF"},
	{"ldap", "220 a\r\n", "does not speak"},
	{"postgres", "S", ""},
	{"postgres", "N", "declined"},
	{"postgres", "220 a\r\n", "does not speak"},
	{"mysql", "\x0a\x00\x00\x00\xff\x69\x04blocked", "blocked"},
	{"mysql", "220 a\r\n", "does not speak"},
}

func begin(u upgrade, replies string) error {
	return u.begin(struct {
		io.Reader
		io.Writer
	}{strings.NewReader(replies), io.Discard})
}

func TestPreludes(t *testing.T) {
	for _, c := range preludes {
		err := begin(upgrades[slices.IndexFunc(upgrades, func(u upgrade) bool { return u.name == c.protocol })], c.replies)
		if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s %.40q: got %v, want %q", c.protocol, c.replies, err, c.want)
		}
	}
}

func FuzzPreludes(f *testing.F) {
	for _, c := range preludes {
		f.Add(c.replies[:min(len(c.replies), 100)])
	}
	f.Fuzz(func(t *testing.T, replies string) {
		accepted := 0
		for _, u := range upgrades {
			if u.name != mysqlName && begin(u, replies) == nil { // MySQL's greeting begins with any bytes.
				accepted++
			}
		}
		if accepted > 1 {
			t.Errorf("%d protocols take it for their own", accepted)
		}
	})
}
