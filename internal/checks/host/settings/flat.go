package settings

import (
	"slices"
	"strings"

	"github.com/magiconair/properties"
	"gopkg.in/ini.v1"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

func findINI(text, section, key string) (values []Value, _ error) {
	var exact, elsewhere bool
	// With shadows the library keeps the first value and hides later empty ones. Without, it keeps the last.
	for _, shadows := range []bool{true, false} {
		file, err := ini.LoadSources(ini.LoadOptions{
			AllowShadows: shadows, AllowBooleanKeys: true, SpaceBeforeInlineComment: true, UnescapeValueDoubleQuotes: true,
		}, []byte(text))
		if err != nil {
			return nil, syntaxError(0)
		}
		for _, s := range file.Sections() {
			name := strings.TrimSpace(s.Name())
			if name == ini.DefaultSection && section == "" {
				name = ""
			}
			for _, k := range s.Keys() {
				switch {
				case !strings.EqualFold(k.Name(), key):
					if words := strings.Fields(k.Name()); len(words) > 1 && words[0] == key {
						return nil, verdict.Advise("a line has the key, and then no =", `For lines such as "key value", set format = "whitespace".`)
					}
				case strings.EqualFold(name, section):
					exact = exact || k.Name() == key && name == section
					for _, text := range append(k.ValueWithShadows(), k.Value()) {
						values = append(values, Value{Text: text})
					}
				default:
					elsewhere = elsewhere || section == "" || name == ini.DefaultSection
				}
			}
		}
	}
	switch {
	case len(values) > 0 && !exact:
		return nil, errOtherCase
	case len(values) == 0 && elsewhere && section == "":
		return nil, verdict.Advise("it is set only within a section", "Set section.")
	case len(values) == 0 && elsewhere:
		return nil, verdict.Advise("it is set only before the first section or in [DEFAULT], which some programs apply to every section",
			"To check that value, leave out section.")
	}
	return values, nil
}

// findProperty lets the last value win, as Java does.
func findProperty(text, _, key string) ([]Value, error) {
	loader := properties.Loader{Encoding: properties.UTF8, DisableExpansion: true}
	all, err := loader.LoadBytes([]byte(text))
	if err != nil {
		return nil, syntaxError(0)
	}
	if value, found := all.Get(key); found {
		return []Value{{Text: value}}, nil
	}
	return nil, nil
}

// findWords reads lines such as "UMASK 027". A key may be several words, such as "* hard core".
func findWords(text, _, key string) (values []Value, _ error) {
	wanted, exact, number := strings.Fields(key), false, 0
	for line := range strings.Lines(text) {
		number++
		words := strings.Fields(line)
		if len(words) < len(wanted) || strings.HasPrefix(words[0], "#") {
			continue
		}
		name, rest := words[:len(wanted)], words[len(wanted):]
		before, _, assigns := strings.Cut(strings.Join(name, " "), "=")
		switch {
		case slices.EqualFunc(name, wanted, strings.EqualFold):
			if assigns = len(rest) > 0 && rest[0] == "="; !assigns {
				exact = exact || slices.Equal(name, wanted)
				values = append(values, Value{Text: joinWords(rest), Line: number})
			}
		case !strings.EqualFold(before, key):
			assigns = false
		}
		if assigns {
			return nil, verdict.Advise("the key is followed by ="+onLines(number), `For lines such as "key = value", set format = "ini".`)
		}
	}
	if len(values) > 0 && !exact {
		return nil, errOtherCase
	}
	return values, nil
}

// joinWords leaves out a comment, and quotes around the whole.
func joinWords(words []string) string {
	quotes := 0
	for i, word := range words {
		if strings.HasPrefix(word, "#") && quotes%2 == 0 {
			words = words[:i]
			break
		}
		quotes += strings.Count(word, `"`)
	}
	text := strings.Join(words, " ")
	if quotes == 2 && text[0] == '"' && text[len(text)-1] == '"' {
		return text[1 : len(text)-1]
	}
	return text
}
