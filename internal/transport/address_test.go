package transport

import (
	"strings"
	"testing"
)

func TestParseAddress(t *testing.T) {
	for text, want := range map[string]string{
		"Web-1.Internal":     "web-1.internal",
		"\t10.0.1.7\r\n":     "10.0.1.7",
		"Bücher.example:443": "xn--bcher-kva.example:443",
		"10.0.1.7:2222":      "10.0.1.7:2222",
		"FD00:0::7":          "fd00::7",
		"[fd00::7]":          "fd00::7",
		"[fd00::7]:22":       "[fd00::7]:22",
		"fe80::1%eth0":       "fe80::1%eth0",
		"::ffff:10.0.0.1":    "10.0.0.1",
		"i-0123456789abcd":   "i-0123456789abcd",
	} {
		if got, err := ParseAddress(text); err != nil || got.String() != want {
			t.Errorf("%q: want %s, got %s, %v", text, want, got, err)
		}
	}
	for text, want := range map[string]string{
		"":                   "empty",
		":22":                "one name",
		"https://web":        "no scheme",
		"10.0.1.7/32":        "prefix length",
		"ubuntu@web":         "user name",
		"web:0":              "port from 1",
		"web:":               "port from 1",
		"web:65536":          "port from 1",
		"10.0.1":             "not a valid IP",
		"010.0.0.1":          "not a valid IP",
		"10.0.0.256":         "not a valid IP",
		"0x7f.1":             "not a valid IP",
		"a,b":                "one name",
		"-oProxyCommand":     "one name",
		"web；id":             "one name",
		"web;id":             "one name",
		"fe80::1%$(id)":      "one name",
		"web.internal other": "one name",
	} {
		if got, err := ParseAddress(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: want %q, got %v, %v", text, want, got, err)
		}
	}
}
