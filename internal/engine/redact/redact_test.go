package redact

import (
	"encoding/base64"
	"encoding/json"
	"math/rand/v2"
	"net/url"
	"strconv"
	"strings"
	"testing"
)

func TestEchoedFormsAreMasked(t *testing.T) {
	const secret = `p@ss/wörd"<&>\ 12345`
	asJSON, _ := json.Marshal(secret)
	set := New(secret)
	for _, echo := range []string{
		secret, strconv.Quote(secret), string(asJSON), strconv.Quote(string(asJSON)), url.QueryEscape(secret), url.PathEscape(secret),
		`p@ss/w\u00f6rd\"<&>\\ 12345`,
	} {
		if got := set.All("before " + echo + " after"); strings.Contains(got, "12345") || !strings.Contains(got, Mask) ||
			!strings.HasSuffix(got, " after") {
			t.Errorf("%s became %s", echo, got)
		}
	}
	for _, prefix := range []string{"", "u:", "bob:"} {
		if got := set.All(base64.StdEncoding.EncodeToString([]byte(prefix + secret))); len(got) > len(Mask)+10 {
			t.Errorf("base64 after %q became %s", prefix, got)
		}
	}
}

func TestOtherLanguagesEscapesAreMasked(t *testing.T) {
	set := New(`a/b!(c)'"@~😀12345`)
	for writer, echo := range map[string]string{
		"Python's json.dumps":             `a/b!(c)'\"@~\ud83d\ude0012345`,
		"PHP's json_encode":               `a\/b!(c)'\"@~\ud83d\ude0012345`,
		"Python's quote":                  `a/b%21%28c%29%27%22%40~%F0%9F%98%8012345`,
		"JavaScript's encodeURIComponent": `a%2Fb!(c)'%22%40~%F0%9F%98%8012345`,
		"Python's html.escape":            `a/b!(c)&#x27;&quot;@~😀12345`,
		"PHP's htmlspecialchars":          `a/b!(c)&#039;&quot;@~😀12345`,
		"Ruby's escapeHTML":               `a/b!(c)&#39;&quot;@~😀12345`,
		"Python's repr":                   `a/b!(c)\'"@~😀12345`,
		"bash -x":                         `a/b!(c)'\''"@~😀12345`,
		"dash's export -p":                `a/b!(c)'"'"'"@~😀12345`,
	} {
		if got := set.All(echo); got != Mask {
			t.Errorf("%s: %s became %s", writer, echo, got)
		}
	}
}

func TestPartsOfASecretAreMasked(t *testing.T) {
	set := New("Bearer abcdef123456", "session=0123456789; theme=dark", "first-long-line\r\nsecond-long-line\n", "", " ")
	const want = "Bearer token [secret], [secret], dark, [secret]"
	if got := set.All("Bearer token abcdef123456, 0123456789, dark, second-long-line"); got != want {
		t.Errorf("want %q, got %q", want, got)
	}
}

func TestNoCutShowsPartOfASecret(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	secrets := []string{"ABAB", "BABBA", "AAAAAAAAAAB"} // They overlap themselves and each other.
	set := New(secrets...)
	for range 2000 {
		var built strings.Builder
		for range random.IntN(6) {
			built.WriteString(strings.Repeat(".", random.IntN(3)) + secrets[random.IntN(len(secrets))])
		}
		text := built.String()
		to := random.IntN(len(text) + 1)
		from := random.IntN(to + 1)
		if got := set.Slice(text, from, to); strings.ContainsAny(got, "AB") || strings.Count(got, ".") != strings.Count(text[from:to], ".") {
			t.Fatalf("%q[%d:%d] became %q", text, from, to, got)
		}
	}
}

func TestATextThatStopsInASecretLosesThatEnd(t *testing.T) {
	set := New("hunter2-token")
	for text, want := range map[string]string{"got hunter2-t": "got ", "got it.": "got it.", "": ""} {
		if got := text[:set.SafeEnd(text)]; got != want {
			t.Errorf("%q: want %q, got %q", text, want, got)
		}
	}
}
