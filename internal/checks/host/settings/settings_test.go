package settings

import (
	"errors"
	"slices"
	"strings"
	"testing"
)

const notSet = "(not set)"

// A want that begins with "?" is part of the reason why the value cannot be told.
var cases = []struct{ format, text, section, key, want string }{
	{"ini", "; note\n[PHP]\nexpose_php = Off ; why\n", "PHP", "expose_php", "Off"},
	{"ini", "a = \"x # y\"\n[s]\na = 2\n", "", "a", "x # y"},
	{"ini", "[s]\nurl = http://h/#top\n", "s", "url", "http://h/#top"},
	{"ini", "[s]\nskip-networking\n", "s", "skip-networking", "true"},
	{"ini", "[s]\na = %(b)s\nb = 1\n", "s", "a", "%(b)s"},
	{"ini", "[s]\na = 1\n[s.child]\nb = 1\n", "s.child", "a", notSet},
	{"ini", "[s]\n#a = 1\n", "s", "a", notSet},
	{"ini", "[s]\na = 1\na = 1\n", "s", "a", "1"},
	{"ini", "[s]\na = 1\n[t]\n[s]\na = 2\n", "s", "a", "?more than once"},
	{"ini", "[s]\na = 1\na =\n", "s", "a", "?more than once"},
	{"ini", "[s]\na =\na = 1\n", "s", "a", "?more than once"},
	{"ini", "[s]\na = 1\nA = 2\n", "s", "a", "?more than once"},
	{"ini", "[S]\na = 1\n", "s", "a", "?letter case"},
	{"ini", "[s]\na = 1\n", "", "a", "?within a section"},
	{"ini", "[DEFAULT]\na = 1\n[s]\n", "s", "a", "?[DEFAULT]"},
	{"ini", "a 1\n", "", "a", "?no ="},
	{"ini", "[secret\n", "", "a", "?not valid ini"},

	{"env", "A=1\nexport A=\"x y\"'$z' # note\n", "", "A", "x y$z"},
	{"env", "A=\n", "", "A", ""},
	{"env", "B=$(x)\nA=1\nexport A\n", "", "A", "1"},
	{"env", "#A=1\nAA=1\n", "", "A", notSet},
	{"env", "A=$B\nA=2\n", "", "A", "2"},
	{"env", "A=1\nA=$secret\n", "", "A", "?line 2"},
	{"env", "A=1\nA+=2\n", "", "A", "?line 2"},
	{"env", "A=1\nif x; then A=2; fi\n", "", "A", "?line 2"},
	{"env", "A=1\nunset A\n", "", "A", "?line 2"},
	{"env", "A=1\n. /other\n", "", "A", "?line 2"},
	{"env", "A = 1\n", "", "A", "?line 1"},
	{"env", "A=two secret\n", "", "A", "?line 1"},
	{"env", "B=it's\nA=secret\n", "", "A", "?not valid env"},

	{"properties", "! note\na.b : one \\\n  two\n", "", "a.b", "one two"},
	{"properties", "a=1\na=${b}\\u00e9\n", "", "a", "${b}é"},
	{"properties", "#a=1\n", "", "a", notSet},
	{"properties", "b=caf\xe9\na=1\n", "", "a", "1"},
	{"properties", "a=secret\\u12\n", "", "a", "?not valid properties"},

	{"whitespace", "#UMASK 0\n  UMASK\t\t027 # note\n", "", "UMASK", "027"},
	{"whitespace", "* soft core 1\n*  hard  core  0\n", "", "* hard core", "0"},
	{"whitespace", "a \"b #c\"\nflag\n", "", "a", "b #c"},
	{"whitespace", "UMASKS 1\n\n", "", "UMASK", notSet},
	{"whitespace", "a 1\n\na 2\n", "", "a", "?lines 1 and 3"},
	{"whitespace", "A 1\n", "", "a", "?letter case"},
	{"whitespace", "a=1\n", "", "a", "?followed by ="},
	{"whitespace", "a = 1\n", "", "a", "?followed by ="},

	{"json", `{"a": {"b": [1, {"c": "x\/y"}]}}`, "a", "b.1.c", "x/y"},
	{"json", `{"a.b": 12345678901234567890}`, "", "a.b", "12345678901234567890"},
	{"json", `{"a": {"z": null, "b": [true]}}`, "", "a", `{"b":[true],"z":null}`},
	{"json", `{"a": "b"}`, "", "a.b", notSet},
	{"json", `{"a": 1, "a": 2}`, "", "a", "?more than once"},
	{"json", `{"a": {"b": 1}, "a": {}}`, "", "a.b", "?more than once"},
	{"json", `{"a.b": 1, "a": {"b": 2}}`, "", "a.b", "?more than once"},
	{"json", `{"a": [{"b": 1}]}`, "", "a.b", "?into a list"},
	{"json", "{\n\"a\": secret}", "", "a", "?not valid json, on line 2"},
	{"json", "", "", "a", "?not valid json"},

	{"yaml", "a:\n  b: no # note\n", "", "a.b", "no"},
	{"yaml", "a: True\n", "", "a", "true"},
	{"yaml", "base: &b {mode: 0640}\nx:\n  <<: *b\n", "", "x.mode", "0640"},
	{"yaml", "x.security.enabled: [1, b]\n", "", "x.security.enabled", `[1,"b"]`},
	{"yaml", "# nothing\n", "", "a", notSet},
	{"yaml", "a: 1\n---\na: 2\n", "", "a", "?lines 1 and 3"},
	{"yaml", "a: 1\na: 2\n", "", "a", "?more than once"},
	{"yaml", "a=secret\n", "", "a", "?not valid yaml"},
	{"yaml", "a: [secret\n", "", "a", "?not valid yaml"},

	{"toml", "[p.\"io.cri\"]\nsize = 1_000\n", "p", "io.cri.size", "1000"},
	{"toml", "[[s]]\nname = 'a'\n[[s]]\nname = 'b'\n", "", "s.1.name", "b"},
	{"toml", "[s]\n", "", "s.a", notSet},
	{"toml", "a = 1\na = 2\n", "", "a", "?not valid toml"},
	{"toml", "\na = secret\n", "", "a", "?not valid toml, on line 2"},
}

func formatNamed(name string) Format {
	return Formats[slices.IndexFunc(Formats, func(f Format) bool { return f.Name == name })]
}

func TestFind(t *testing.T) {
	t.Parallel()
	for _, c := range cases {
		for _, text := range []string{c.text, "\uFEFF" + c.text, strings.ReplaceAll(c.text, "\n", "\r\n"), strings.TrimSuffix(c.text, "\n")} {
			value, err := formatNamed(c.format).Find(text, c.section, c.key)
			reason, untold := strings.CutPrefix(c.want, "?")
			switch {
			case c.want == notSet && errors.Is(err, ErrNotSet), err == nil && value.Text == c.want:
			case untold && err != nil && strings.Contains(err.Error(), reason) && !strings.Contains(err.Error(), "secret"):
			default:
				t.Errorf("%s of %s %q: want %q, got %q and %v", c.key, c.format, text, c.want, value.Text, err)
			}
		}
	}
}

func TestOddFilesProveNothing(t *testing.T) {
	t.Parallel()
	for _, format := range Formats {
		for _, text := range []string{"\xff\xfea\x00=\x001\x00", "#\ra=1\r", strings.Repeat("#\n", format.maxSize)} {
			if _, err := format.Find(text, "", "a"); err == nil || errors.Is(err, ErrNotSet) {
				t.Errorf("%s gave %v for %.20q", format.Name, err, text)
			}
		}
	}
}

// A stack overflow could not be recovered from.
func TestDeepNestingIsSurvived(t *testing.T) {
	t.Parallel()
	for name, parts := range map[string][2]string{"json": {"", "["}, "yaml": {"a: ", "["}, "toml": {"a = ", "["}, "env": {"a=", "$("}} {
		format := formatNamed(name)
		text := parts[0] + strings.Repeat(parts[1], (format.maxSize-10)/len(parts[1]))
		if _, err := format.Find(text, "", "a"); err == nil || errors.Is(err, ErrNotSet) {
			t.Errorf("%s gave %v", name, err)
		}
	}
}

func FuzzFind(f *testing.F) {
	for _, c := range cases {
		f.Add(c.text, c.key)
	}
	f.Fuzz(func(_ *testing.T, text, key string) {
		for _, format := range Formats {
			if strings.TrimSpace(key) != "" {
				_, _ = format.Find(text, "", key) // It must not panic.
			}
		}
	})
}
