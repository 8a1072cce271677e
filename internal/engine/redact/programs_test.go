package redact

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"html"
	"math/rand/v2"
	"net/url"
	"os/exec"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/lab"
)

// encoder is a program that writes a text in another form.
type encoder func(string) string

const (
	letters     = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	punctuation = " !\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~"
)

// randomSecret is mostly letters and digits. Some have punctuation, other scripts, or what looks like an escape.
func randomSecret(random *rand.Rand) string {
	extras := [][]string{{"x"}, strings.Split(punctuation, ""), {"é", "😀", "%2b", `\n`, "&lt;", "\n", " "}}[random.IntN(3)]
	letter := func() string { return string(letters[random.IntN(len(letters))]) }
	secret := []string{letter()}
	for range []int{8, 14, 30, 62, 400}[random.IntN(5)] {
		if random.IntN(5) == 0 {
			secret = append(secret, extras[random.IntN(len(extras))])
		} else {
			secret = append(secret, letter())
		}
	}
	return strings.Join(secret, "") + letter()
}

// checkMasks puts random secrets into a text and encodes it. The place where the output differs from that for another
// secret of the same length is what tells of the secret. Masking must leave no more of it than base64 mixes with its neighbours.
func checkMasks(t *testing.T, cases int, encode encoder) {
	t.Helper()
	random := rand.New(rand.NewPCG(1, 2))
	for range cases {
		secret := randomSecret(random)
		other := strings.Map(func(r rune) rune {
			if i := strings.IndexRune(letters, r); i >= 0 {
				return rune(letters[(i+31)%len(letters)])
			}
			return r
		}, secret)
		before, after := "The quick brown fox jumps over the lazy dog, twice "[random.IntN(16):], " and then a line of other words.\n"
		output, unrelated := encode(before+secret+after), encode(before+other+after)
		start, end := 0, len(output)
		for output[start] == unrelated[start] {
			start++
		}
		for output[end-1] == unrelated[len(unrelated)-len(output)+end-1] {
			end--
		}
		set := New(secret)
		if left := strings.Join(strings.Fields(strings.ReplaceAll(set.Slice(output, start, end), Mask, "")), ""); len(left) > 8 {
			t.Fatalf("%q is left of %q in:\n%s", left, secret, set.All(output))
		}
		if got := set.All(encode(before + after)); strings.Contains(got, Mask) {
			t.Fatalf("%q masks a text that lacks it:\n%s", secret, got)
		}
	}
}

func TestWhatProgramsPrintIsMasked(t *testing.T) {
	for _, pipeline := range []string{
		"base64", "base64 -w 64", "base64 -w 20 | sed s/^/\\ \\ /", "openssl base64", "basenc --base64url", "basenc --base16", "fold -b -w 30",
		"od", "od -x", "od -b", "od -c", "od -An -c", "od -t x1", "od -An -t x1", "od -A x -t x1z", "od -t x4",
		"xxd", "xxd -u", "xxd -p", "xxd -g 1", "xxd -c 32 -g 4", "base64 | xxd", "iconv -f UTF-8 -t UTF-16LE | base64",
	} {
		t.Run(pipeline, func(t *testing.T) {
			t.Parallel()
			if runtime.GOOS != "linux" {
				t.Skip("these are the options of GNU's programs")
			}
			for stage := range strings.SplitSeq(pipeline, "|") {
				lab.Need(t, strings.Fields(stage)[0])
			}
			run := func(text string) string {
				cmd := exec.Command("sh", "-c", "export LC_ALL=C; "+pipeline)
				cmd.Stdin = strings.NewReader(text)
				output, err := cmd.Output()
				if err != nil {
					t.Fatal(err)
				}
				return string(output)
			}
			checkMasks(t, 10, run)
			checkMasks(t, 5, func(text string) string { return strconv.Quote(run(text)) })
		})
	}
}

func TestWhatLibrariesWriteIsMasked(t *testing.T) {
	asJSON := func(text string) string {
		quoted, _ := json.Marshal(text)
		return string(quoted)
	}
	eachByte := func(format string) encoder {
		return func(text string) (out string) {
			for _, b := range []byte(text) {
				out += fmt.Sprintf(format, b)
			}
			return out
		}
	}
	escapes := regexp.MustCompile("%..")
	inner := map[string]encoder{
		"plain": strings.Clone, "JSON": asJSON, "query": url.QueryEscape, "path": url.PathEscape, "HTML": html.EscapeString,
		"ASCII":            strconv.QuoteToASCII,
		"lower-case query": func(text string) string { return escapes.ReplaceAllStringFunc(url.QueryEscape(text), strings.ToLower) },
		"all percent":      eachByte("%%%02x"), "all backslash": eachByte(`\x%02x`), "hex with colons": eachByte("%02X:"),
		"bash":            func(text string) string { return strings.ReplaceAll(text, "'", `'\''`) },
		"URL-safe base64": func(text string) string { return base64.RawURLEncoding.EncodeToString([]byte(text)) },
		"MIME": func(text string) (out string) {
			for line := range slices.Chunk([]byte(base64.StdEncoding.EncodeToString([]byte(text))), 76) {
				out += string(line) + "\r\n"
			}
			return out
		},
	}
	outer := map[string]encoder{
		"nothing": strings.Clone, "JSON": asJSON, "a query": url.QueryEscape, "HTML": html.EscapeString,
		"quoted JSON": func(text string) string { return strconv.Quote(asJSON(text)) },
	}
	for innerName, first := range inner {
		for outerName, second := range outer {
			t.Run(innerName+" in "+outerName, func(t *testing.T) {
				t.Parallel()
				checkMasks(t, 30, func(text string) string { return second(first(text)) })
			})
		}
	}
	checkMasks(t, 100, func(text string) string { return hex.Dump([]byte(text)) })
}

func TestEveryCapturedTokenStaysMasked(t *testing.T) {
	set := New("the-first-secret")
	token := func(n int) string { return fmt.Sprintf("eyJhbGciOiJIUzI1NiJ9.%08d.signature", n) }
	var capturing sync.WaitGroup
	for worker := range 4 {
		capturing.Go(func() {
			for n := worker; n < 10_000; n += 4 {
				got := set.With(token(n)).All("got " + token(n) + ", " + token(worker) + ", the-first-secret")
				if got != "got [secret], [secret], [secret]" {
					t.Error(got)
					return
				}
			}
		})
	}
	capturing.Wait()
}

func TestEndlessTokensTakeBoundedRoom(t *testing.T) {
	set := New("the-first-secret")
	set.index.capacity = 1000
	for n := range 1000 {
		set = set.With(fmt.Sprintf("token-%04d", n))
	}
	if got := set.All("the-first-secret token-0980 token-0999"); len(set.index.tables) != 3 || got != "[secret] [secret] [secret]" {
		t.Errorf("%d tables give %q", len(set.index.tables), got)
	}
}

// A search that compared the secret at each place would not end within the test's time.
func TestARepetitiveSecretIsMaskedInLinearTime(t *testing.T) {
	if got := New(strings.Repeat("a", 1<<19)).All(strings.Repeat("a", 1<<21)); got != Mask {
		t.Errorf("%d bytes are left", len(got))
	}
}

func FuzzMasking(f *testing.F) {
	f.Add("hunter2!", "00000000: 6875 6e74  hunt\n0000000   h  \\n 303\n\\ud83d\\ude00 %4 &#x41; &", uint8(9))
	f.Fuzz(func(t *testing.T, secret, text string, cut uint8) {
		set := New(secret)
		text = text[:min(len(text), int(cut))] + secret + text
		set.Slice(text, len(text)/2, len(text))
		if safe := set.SafeEnd(text); safe < 0 || safe > len(text) {
			t.Errorf("the safe end is %d of %d", safe, len(text))
		}
		if whole := strings.TrimSpace(secret); whole != "" && !strings.ContainsAny(whole, Mask) && strings.Contains(set.All(text), whole) {
			t.Errorf("%q is left in %q", secret, set.All(text))
		}
	})
}
