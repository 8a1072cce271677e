package match_test

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/match"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/checktest"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

func read(t *testing.T, config string) (*match.Matcher, args.Reading) {
	t.Helper()
	return args.Read(checktest.Parse(t, args.Describe(match.Read), config), match.Read)
}

func json(path, assertion string) string {
	return fmt.Sprintf("json {\npath = %s\n%s\n}", checktest.Quote(path), assertion)
}

func TestJudge(t *testing.T) {
	const document = `{"status":"ok","n":10,"big":9007199254740993,"tenth":0.1,"on":true,"none":null,` +
		`"text":"10","list":[1,2],"nodes":[{"up":true},{"up":false}]}`
	for _, c := range []struct {
		config, text string
		holds        bool
	}{
		{`equals = "ok"`, "ok", true},
		{`equals = "ok"`, "ok\n", true},
		{`equals = "ok"`, "ok\r\n", true},
		{`equals = "ok\n"`, "ok\n", true},
		{`equals = "ok"`, "ok\n\n", false},
		{`equals = "ok"`, "broken", false},
		{`equals = "ok"`, "OK", false},
		{`equals = ""`, "", true},
		{`equals = ""`, " ", false},
		{`contains = ["a.c", "d"]`, "a.c d", true},
		{`contains = ["a.c"]`, "abc", false},
		{`contains = ["a", "z"]`, "abc", false},
		{`not_contains = ["x", "y"]`, "abc", true},
		{`not_contains = ["x", "c"]`, "abc", false},
		{`matches = ["^ok$"]`, "first\nok\nlast", true},
		{`matches = ["^ok$"]`, "broken", false},
		{`matches = ["^ok$"]`, "first\r\nok\r\n", true},
		{`matches = ["ok\\r\\n"]`, "ok\r\n", true},
		{`matches = ["^$"]`, "no blank line\n", false},
		{`matches = ["end$"]`, strings.Repeat("x", 1<<17) + "end", true},
		{`not_matches = ["^PermitRootLogin yes$"]`, "PermitRootLogin yes\r\nPort 22\r\n", false},
		{`not_matches = ["^PermitRootLogin yes$"]`, "#PermitRootLogin yes\n", true},
		{json("$.status", `equals = "ok"`), document, true},
		{json("$.status", `equals = "ok"`), "\uFEFF" + document + "\r\n", true},
		{json("$.status", `equals = "o"`), document, false},
		{json("$.status", `equals = "ok"`), document + "<html>", false},
		{json("$.status", `equals = "ok"`), document[:30], false},
		{json("$.n", `equals = "1e1"`), document, true},
		{json("$.text", `equals = "10.0"`), document, false},
		{json("$.big", `equals = 9007199254740993`), document, true},
		{json("$.big", `equals = 9007199254740992`), document, false},
		{json("$.on", `equals = true`), document, true},
		{json("$.none", `equals = "null"`), document, true},
		{json("$.none", `equals = ""`), document, false},
		{json("$.list", `equals = "[1.0, 2]"`), document, true},
		{json("$.list", `equals = "[2, 1]"`), document, false},
		{json("$.nodes[0]", `equals = "[1]"`), document, false},
		{json("$.status", `equals = "{}"`), document, false},
		{json("$.nodes[*].up", `equals = true`), document, false},
		{json("$.missing[*]", `equals = true`), document, false},
		{json("$[?match(@, 'o|x')]", ""), document, false},
		{json("$[?!match(@, 'o|x')]", "exists = false"), `["ok"]`, false},
		{json("$[?match(@, 'no|ok')]", `equals = "ok"`), document, true},
		{json("$[?search(@, 'k|x')]", `equals = "ok"`), document, true},
		{json("$[?match(@, $.missing)]", ""), document, false},
		{json("$[?@.a == @.b]", "exists = false"), `[{"a":[1],"b":[1.0]}]`, false},
		{json("$.tenth", "min = 0.1\nmax = 0.1"), document, true},
		{json("$.n", `min = 11`), document, false},
		{json("$.n", `max = 9`), document, false},
		{json("$.text", `min = 1`), document, true},
		{json("$.text", `max = 9`), document, false},
		{json("$.status", `min = 0`), document, false},
		{json("$[*]", `max = 0.01`), `["0", "1e-05", "-3", "0.01", 0]`, true},
		{json("$[*]", `max = 0.01`), `[]`, false},
		{json("$", `max = 1`), `"NaN"`, false},
		{json("$", `min = 1`), `"+Inf"`, false},
		{json("$", `max = 1`), `"-Inf"`, false},
		{json("$", `max = 1`), `""`, false},
		{json("$", `max = 1`), `"0x0"`, false},
		{json("$", `max = 1`), `"1/2"`, false},
		{json("$", `max = 1`), `"0\n"`, false},
		{json("$[?count(@.*) == 1 && length(@) == 1 && value(@..up) == false]", ""), `[{"up":false}]`, true},
		{json("$", `max = 1`), "1e999999999", false},
		{json("$.list[?@ > 1]", `equals = 2`), document, true},
		{json("$.status", `matches = ["^o"]`), document, true},
		{json("$.n", `matches = ["^2"]`), document, false},
		{json("$.none", ""), document, true},
		{json("$.error", ""), document, false},
		{json("$.error", `exists = false`), document, true},
		{json("$.none", `exists = false`), document, false},
		{json("$.error", `exists = false`), "<html>", false},
		{json("$.error", `exists = false`), "", false},
	} {
		matcher, reading := read(t, c.config)
		findings, _ := matcher.Judge("text", c.text)
		if len(reading.Problems) > 0 || len(findings) == 0 || verdict.AllHold(findings) != c.holds {
			t.Errorf("%s on %.60q: want holds=%v, got %+v %+v", c.config, c.text, c.holds, findings, reading.Problems)
		}
	}
}

func TestTextOverTheLimitCannotBeTold(t *testing.T) {
	matcher, _ := read(t, `not_contains = ["error"]`)
	for size, want := range map[int]verdict.Outcome{match.MaxText: verdict.Holds, match.MaxText + 1: verdict.CannotTell} {
		if findings, _ := matcher.Judge("text", strings.Repeat("x", size)); findings[0].Outcome != want {
			t.Errorf("%d bytes: want %v, got %v", size, want, findings[0].Outcome)
		}
	}
}

func TestOfJSONOnlySelectedValuesAreShown(t *testing.T) {
	matcher, _ := read(t, "equals = \"x\"\n"+json("$.status", `equals = "ok"`))
	findings, quotable := matcher.Judge("body", `{"status":"down","token":"hidden"}`)
	if shown := fmt.Sprint(findings); quotable || strings.Contains(shown, "hidden") || !strings.Contains(shown, `"down"`) {
		t.Errorf("quotable=%v, findings %s", quotable, shown)
	}
	if _, quotable := matcher.Judge("body", "Bad Gateway"); !quotable {
		t.Error("text that is not JSON should be quotable")
	}
}

func TestWithheldFindingsGiveOnlyPositions(t *testing.T) {
	matcher, _ := read(t, "equals = \"wanted\"\ncontains = [\"seen\", \"wanted\"]\n"+json("$.wanted", `equals = "wanted"`))
	shown := fmt.Sprint(matcher.JudgeWithheld("content", `{"wanted":"seen"}`))
	if strings.Contains(shown, "wanted") || strings.Contains(shown, "seen") || !strings.Contains(shown, "content json[0] does not hold") {
		t.Error(shown)
	}
}

func TestWithheldFindingsGiveLines(t *testing.T) {
	for config, want := range map[string]string{
		`not_contains = ["c"]`:  "found on line 3",
		`not_matches = ["^b$"]`: "found on line 2",
		`contains = ["z"]`:      "not found",
		`equals = "a\nb\nx"`:    "differs from line 3",
	} {
		matcher, _ := read(t, config)
		if got := matcher.JudgeWithheld("content", "a\r\nb\r\nc\r\n")[0]; got.Reason != want || got.Outcome != verdict.Fails {
			t.Errorf("%s: want %q, got %+v", config, want, got)
		}
	}
}

func TestTextThatIsNotUTF8ProvesNoOtherLettersAbsent(t *testing.T) {
	for config, want := range map[string]verdict.Outcome{
		`not_contains = ["verfügbar"]`: verdict.CannotTell,
		`not_matches = ["verfügbar"]`:  verdict.CannotTell,
		`not_contains = ["error"]`:     verdict.Holds,
	} {
		matcher, _ := read(t, config)
		if findings, _ := matcher.Judge("body", "nicht verf\xfcgbar"); findings[0].Outcome != want {
			t.Errorf("%s: want %v, got %+v", config, want, findings[0])
		}
	}
}

func TestBadMatchersAreRejected(t *testing.T) {
	for config, want := range map[string]string{
		``:                                        "asserts nothing",
		`equals = null`:                           "asserts nothing",
		`contains = []`:                           "empty list",
		`not_contains = ["a", ""]`:                "item 2 must not be empty",
		`contains = [null]`:                       "item 1 is null",
		`matches = [""]`:                          "must not be empty",
		`matches = [unknown, "(a"]`:               "item 2 is not a valid RE2 pattern: missing closing )",
		json("status", ""):                        "not an RFC 9535 JSONPath",
		json("$[?search(@, '(?!ok)')]", ""):       "valid RE2 pattern",
		json("$.a", "min = 2\nmax = 1"):           "must not be above max",
		json("$.a", "exists = false\nequals = 1"): "cannot be used with exists = false",
	} {
		if _, reading := read(t, config); len(reading.Problems) != 1 || !strings.Contains(reading.Problems[0].Message, want) {
			t.Errorf("%s: want %q, got %+v", config, want, reading.Problems)
		}
	}
	if _, reading := read(t, "contains = unknown"); len(reading.Problems) > 0 || !reading.Incomplete {
		t.Errorf("an unknown value should wait for apply: %+v", reading)
	}
}

func TestOtherLineEndsProveNothing(t *testing.T) {
	for _, c := range []struct {
		config, text string
		want         verdict.Outcome
		hinted       bool
	}{
		{`not_contains = ["a\r\nb\r\n"]`, "a\nb\n", verdict.CannotTell, true},
		{`not_contains = ["a\nb"]`, "a\r\nb\r\n", verdict.CannotTell, true},
		{`not_matches = ["^a\r\n"]`, "a\nb\n", verdict.CannotTell, true},
		{`not_matches = ["^b\n"]`, "a\r\nb\r\n", verdict.CannotTell, true},
		{`contains = ["a\r\nb"]`, "a\nb\n", verdict.Fails, true},
		{`matches = ["a\r\nb"]`, "a\nb\n", verdict.Fails, true},
		{`not_contains = ["a\r\nc"]`, "a\nb\n", verdict.Holds, false},
		{`not_contains = ["\r\n"]`, "a\nb\n", verdict.Holds, false},
		{`not_matches = ["a\\r\\n"]`, "a\nb\n", verdict.Holds, false},
		{`not_contains = ["a\r\nb"]`, "a\r\nb", verdict.Fails, false},
	} {
		matcher, _ := read(t, c.config)
		findings, _ := matcher.Judge("body", c.text)
		if got := findings[0]; got.Outcome != c.want || strings.Contains(got.Hint, "CRLF") != c.hinted {
			t.Errorf("%s on %q: %+v", c.config, c.text, got)
		}
	}
}

func TestOnlyWhatMoreTextCannotSpoilPassesWithoutAnEnd(t *testing.T) {
	for _, c := range []struct {
		config, text string
		want         verdict.Outcome
	}{
		{`contains = ["ok"]`, "ok", verdict.Holds},
		{`contains = ["ok"]`, "o", verdict.Fails},
		{`not_contains = ["error"]`, "ok", verdict.CannotTell},
		{`not_contains = ["error"]`, "error", verdict.Fails},
		{`not_contains = ["error"]`, "{}", verdict.CannotTell},
		{`not_matches = ["error"]`, "ok", verdict.CannotTell},
		{`equals = "ok"`, "ok\n", verdict.CannotTell},
		{`matches = ["^ok.*"]`, "ok", verdict.Holds},
		{`matches = ["^ok$"]`, "ok", verdict.CannotTell},
		{`matches = ["^ok$"]`, "ok\r\n", verdict.Holds},
		{`matches = ["ok\\b"]`, "ok", verdict.CannotTell},
		{`matches = ["ok\\b"]`, "ok ", verdict.Holds},
		{`matches = ["ok\\z"]`, "ok\n", verdict.CannotTell},
		{json("$", "max = 5"), "1", verdict.CannotTell},
		{json("$.error", "exists = false"), `{"a":1}`, verdict.Holds},
		{json("$.error", "exists = false"), `{"a":1`, verdict.Fails},
	} {
		matcher, _ := read(t, c.config)
		var attempt verdict.Attempt
		matcher.JudgeUnended(&attempt, verdict.Output{Name: "body", Text: c.text}, io.ErrUnexpectedEOF)
		if got := attempt.Findings[0]; got.Outcome != c.want {
			t.Errorf("%s on %q: want %v, got %+v", c.config, c.text, c.want, got)
		}
	}
}

func TestDepthAndWorkAreBounded(t *testing.T) {
	nested := func(depth int, core string) string {
		return strings.Repeat(`{"a":`, depth) + core + strings.Repeat("}", depth)
	}
	wide := "[" + strings.Repeat("0,", 5000) + "0]"
	for _, c := range []struct{ path, assertion, text, reason string }{
		{"$..a", "equals = 1", nested(3000, "1"), "128 levels"},
		{"$.b", "exists = false", nested(20000, "1"), "128 levels"},
		{"$..a..a..a..a..b", "exists = false", nested(128, "1"), "5 million steps"},
		{"$[?$..b]", "exists = false", wide, "5 million steps"},
		{"$[?(!$[*].b)].b", "exists = false", wide, "5 million steps"},
		{"$[?count($[?@ == 1]) > 0]", "exists = false", wide, "5 million steps"},
		{"$..a..a", `matches = ["^"]`, nested(100, `"`+strings.Repeat("x", 1<<16)+`"`), "5 million steps"},
		{"$..a", "", nested(128, `"`+strings.Repeat(`\"[`, 200)+`"`), ""},
	} {
		matcher, _ := read(t, json(c.path, c.assertion))
		findings, quotable := matcher.Judge("body", c.text)
		if got := findings[0]; quotable || !strings.Contains(got.Reason, c.reason) || (got.Outcome == verdict.Holds) != (c.reason == "") {
			t.Errorf("%s: want %q, got %.200v", c.path, c.reason, got)
		}
	}
}

func TestOnlyTheLeastValuesAreDescribed(t *testing.T) {
	matcher, _ := read(t, json("$.*", `equals = "up"`))
	findings, _ := matcher.Judge("body", `{"a":"z","b":"down","c":"down","d":[1],"e":"up","f":2}`)
	if want := `"down", "z", 2 (5 of 6 values)`; findings[0].Got != want {
		t.Errorf("want %s, got %s", want, findings[0].Got)
	}
}
