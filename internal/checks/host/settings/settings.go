// Package settings finds a key's value in a configuration file. Its errors never quote the
// file, which may hold secrets.
package settings

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// ErrNotSet says that the file is understood, and does not set the key.
var ErrNotSet = errors.New("is not set")

// Value is what a file gives a key.
type Value struct {
	Text   string // Without its quotes. A list or a table is written as JSON.
	Number bool   // The format itself says that it is one.
	Line   int    // Zero if it is not known.
}

// Format is a kind of file.
type Format struct {
	Name string
	// HasSections is set for INI. Nested is set for the formats whose keys are paths.
	HasSections, Nested bool

	maxSize int // It bounds the parser's depth and time: those of INI and TOML are quadratic in the number of keys.
	// find returns every value that may be the one in force.
	find func(text, section, key string) ([]Value, error)
}

const maxSize = 1 << 20

// Formats lists those that can be read.
var Formats = []Format{
	{Name: "ini", HasSections: true, maxSize: maxSize / 4, find: findINI},
	{Name: "env", maxSize: maxSize / 8, find: findEnv},
	{Name: "properties", maxSize: maxSize, find: findProperty},
	{Name: "whitespace", maxSize: maxSize, find: findWords},
	{Name: "json", Nested: true, maxSize: maxSize, find: findJSON},
	{Name: "yaml", Nested: true, maxSize: maxSize, find: findYAML},
	{Name: "toml", Nested: true, maxSize: maxSize / 8, find: findTOML},
}

// Find returns a key's value, or [ErrNotSet].
func (f Format) Find(text, section, key string) (Value, error) {
	switch {
	case len(text) > f.maxSize:
		return Value{}, verdict.Advise(fmt.Sprintf("the file is longer than the %d KiB that can be read as %s", f.maxSize>>10, f.Name),
			"Use a file block with content.")
	case strings.Contains(text, "\x00"):
		return Value{}, verdict.Advise("the file holds NUL bytes, as one in UTF-16 does", "Save it as UTF-8.")
	}
	text = strings.ReplaceAll(strings.TrimSuffix(strings.TrimPrefix(text, "\uFEFF"), "\r"), "\r\n", "\n")
	if strings.Contains(text, "\r") {
		return Value{}, verdict.Advise("the file has a carriage return within a line, which programs read in different ways",
			"End its lines with LF or CRLF.")
	}
	if f.Nested && section != "" {
		key = section + "." + key
	}
	values, err := f.find(text, section, key)
	if invalid, ok := errors.AsType[syntaxError](err); ok {
		return Value{}, verdict.Advise("the file is not valid "+f.Name+onLines(int(invalid)), "Check the file, and that format names its format.")
	}
	switch {
	case err != nil:
		return Value{}, err
	case len(values) == 0:
		return Value{}, ErrNotSet
	}
	if i := slices.IndexFunc(values, func(v Value) bool { return v.Text != values[0].Text }); i >= 0 {
		return Value{}, verdict.Advise("it is set more than once, with different values"+onLines(values[0].Line, values[i].Line),
			"Programs differ in which one they use. Keep one of them, or use a file block with content.")
	}
	return values[0], nil
}

// syntaxError is the line of a fault, or 0. A library's own error would quote the file.
type syntaxError int

func (syntaxError) Error() string { return "invalid syntax" }

// onLines continues a sentence with one or two lines' numbers, if they are known.
func onLines(lines ...int) string {
	switch lines = slices.Compact(lines); {
	case slices.Contains(lines, 0):
		return ""
	case len(lines) == 1:
		return ", on line " + strconv.Itoa(lines[0])
	}
	return fmt.Sprintf(", on lines %d and %d", lines[0], lines[1])
}

var errOtherCase = verdict.Advise("it is set only in another letter case, which some programs accept and some do not",
	"Write key and section as the file does.")
