package redact

import (
	"encoding/hex"
	"slices"
	"strconv"
	"strings"
)

// undumped returns the bytes that the lines of od, xxd, hexdump and curl --trace stand for. Each comes from
// its whole line, which may show it a second time as a character.
func (v view) undumped() view {
	var out viewBuilder
	at := 0
	for line := range strings.Lines(v.text) {
		shown := strings.TrimRight(line, "\r\n")
		if data := readDumpLine(strings.TrimPrefix(shown, `"`)); len(data) > 0 { // Messages quote what they saw.
			out.add(string(data), v.source(at, at+len(shown)))
		}
		at += len(line)
	}
	return out.view()
}

const hexDigits = "0123456789abcdefABCDEF"

func readDumpLine(line string) []byte {
	rest := strings.TrimLeft(line, hexDigits)
	switch offset := len(line) - len(rest); {
	case offset >= 4 && strings.HasPrefix(rest, ": "):
		return readGroups(rest[1:], true)
	case offset != 0 && offset < 6 || !strings.HasPrefix(rest, " "):
		return nil
	}
	if data := readCharacters(rest); data != nil {
		return data
	}
	return readGroups(rest, false)
}

// readCharacters reads the columns of od -c and od -b. It stops at a column that is neither.
func readCharacters(text string) (data []byte) {
	const width = 4
	for ; len(text) >= width && text[0] == ' '; text = text[width:] {
		cell := strings.TrimLeft(text[1:width], " ")
		if len(text) > width && text[width] != ' ' {
			break
		}
		switch len(cell) {
		case 0:
			cell = " "
		case 3:
			cell = `\` + cell
		}
		if len(cell) > 1 {
			meaning, length := readBackslash(cell)
			if cell == `\0` {
				meaning = "\x00"
			} else if cell[0] != '\\' || length != len(cell) {
				break
			}
			cell = meaning
		}
		data = append(data, cell...)
	}
	return data
}

// readGroups reads groups of digits. In xxd's style they are in the order of the bytes, and characters follow
// with nothing to mark them. In od's, a group of several bytes is a little-endian number.
func readGroups(text string, xxd bool) (data []byte) {
	const octalWord = 6
	width := 0
	for !xxd || len(text) > len(data)+len("  ") {
		text = strings.TrimLeft(text, " ")
		digits := text[:len(text)-len(strings.TrimLeft(text, hexDigits))]
		if width == 0 {
			width = len(digits)
		}
		group, err := hex.DecodeString(digits)
		if !xxd && width == octalWord {
			var word uint64
			word, err = strconv.ParseUint(digits, 8, 16)
			group = []byte{byte(word >> 8), byte(word)}
		}
		if err != nil || digits == "" || len(digits) > width {
			break
		}
		if !xxd {
			slices.Reverse(group)
		}
		data, text = append(data, group...), text[len(digits):]
	}
	return data
}
