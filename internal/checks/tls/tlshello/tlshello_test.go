package tlshello

import (
	"crypto/tls"
	"io"
	"strings"
	"testing"
)

func FuzzOffer(f *testing.F) {
	const alert = "\x15\x03\x01\x00\x02"
	f.Add(alert + "\x02\x46")
	f.Add(alert + "\x01\x70\x16\x03\x00\x00\x06\x02\x00\x00\x02\x03\x00")
	f.Add("HTTP/1.1 400 Bad Request\r\n")
	f.Fuzz(func(t *testing.T, answer string) {
		picked, err := Offer(struct {
			io.Reader
			io.Writer
		}{strings.NewReader(answer), io.Discard}, tls.VersionTLS11, "a.test")
		if err == nil && !strings.Contains(answer, string([]byte{byte(picked >> 8), byte(picked)})) {
			t.Errorf("the version %x was not sent", picked)
		}
		if IsRefusal(err) && !strings.Contains(answer, "\x15") {
			t.Errorf("%v, with no alert", err)
		}
	})
}
