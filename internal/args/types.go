package args

import (
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Text reads a string that may be empty.
func (b *Block) Text(name, doc string) Arg[string] { return b.scalar(name, doc, String) }

// String reads a string that must not be empty or blank.
func (b *Block) String(name, doc string) Arg[string] {
	return b.Text(name, doc).Check(func(s string) error {
		if strings.TrimSpace(s) == "" {
			return errors.New("must not be empty. To leave it unset, use null")
		}
		return nil
	})
}

// Word reads a name or the like, less the white space that file() or a
// heredoc leaves around it.
func (b *Block) Word(name, doc string) Arg[string] {
	arg := b.String(name, doc)
	arg.Value = strings.TrimSpace(arg.Value)
	return arg
}

// Choice reads one of a few words in any letter case, and yields it as it is
// spelled in choices.
func (b *Block) Choice(name, doc string, choices ...string) Arg[string] {
	return Parse(b.Word(name, doc+" One of `"+strings.Join(choices, "`, `")+"`."), func(word string) (string, error) {
		if i := slices.IndexFunc(choices, func(c string) bool { return strings.EqualFold(c, word) }); i >= 0 {
			return choices[i], nil
		}
		return "", fmt.Errorf(`must be one of "%s"`, strings.Join(choices, `", "`))
	})
}

// Bool reads a bool.
func (b *Block) Bool(name, doc string) Arg[bool] {
	return Parse(b.scalar(name, doc, Bool), strconv.ParseBool)
}

// Int reads a whole number from low to high.
func (b *Block) Int(name, doc string, low, high int) Arg[int] {
	return Parse(b.scalar(name, doc, Number), wholeNumber(low, high))
}

// Port reads a TCP or UDP port.
func (b *Block) Port(name, doc string) Arg[int] { return b.Int(name, doc, 1, 65535) }

// Number reads any number, exactly.
func (b *Block) Number(name, doc string) Arg[*big.Rat] {
	return Parse(b.scalar(name, doc, Number), func(text string) (*big.Rat, error) {
		if number, ok := new(big.Rat).SetString(text); ok {
			return number, nil
		}
		return nil, errors.New("must be a finite number")
	})
}

// Duration reads a positive length of time.
func (b *Block) Duration(name, doc string) Arg[time.Duration] {
	return Parse(b.Word(name, doc), ParseDuration)
}

// ParseDuration reads a positive length of time. Errors continue an argument's name.
func ParseDuration(text string) (time.Duration, error) {
	duration, err := time.ParseDuration(strings.ToLower(text))
	switch {
	case err != nil:
		return 0, errors.New(`must be a number with a unit, such as "500ms", "30s", "5m" or "1h30m"`)
	case duration <= 0:
		return 0, errors.New("must be longer than zero")
	case duration > maxDuration:
		return 0, errors.New("must be at most ten years")
	}
	return duration, nil
}

// maxDuration keeps sums of durations from overflowing.
const maxDuration = 10 * 366 * 24 * time.Hour

// List reads a list of strings. It may be empty, and so may they.
func (b *Block) List(name, doc string) Arg[[]string] { return b.list(name, doc, StringList) }

// Strings reads a list of at least one string, none of them empty.
func (b *Block) Strings(name, doc string) Arg[[]string] {
	return ParseEach(b.List(name, doc).Check(hasItems), func(item string) (string, error) {
		if item == "" {
			return "", errors.New("must not be empty")
		}
		return item, nil
	})
}

// Ints reads a list of at least one whole number, each from low to high.
func (b *Block) Ints(name, doc string, low, high int) Arg[[]int] {
	return ParseEach(b.list(name, doc, NumberList).Check(hasItems), wholeNumber(low, high))
}

// Map reads a map of strings. An entry that is null is left out.
func (b *Block) Map(name, doc string) Arg[map[string]string] {
	arg := declare[map[string]string](b, name, doc, StringMap)
	arg.Value = map[string]string{}
	for key, entry := range arg.raw().Fields {
		if entry.State == Unknown {
			arg.state = Unknown
			b.Await()
		}
		if entry.State != Null {
			arg.Value[key] = entry.Text
		}
	}
	return arg
}

func (b *Block) scalar(name, doc string, kind Type) Arg[string] {
	arg := declare[string](b, name, doc, kind)
	arg.Value = arg.raw().Text
	return arg
}

func (b *Block) list(name, doc string, kind Type) Arg[[]string] {
	arg := declare[[]string](b, name, doc, kind)
	for i, item := range arg.raw().Items {
		switch item.State {
		case Null:
			return arg.Reject(fmt.Sprintf("item %d is null.", i+1))
		case Unknown:
			arg.state = Unknown
			b.Await()
		case Known:
			arg.Value = append(arg.Value, item.Text)
		}
	}
	return arg
}

func hasItems(items []string) error {
	if len(items) == 0 {
		return errors.New("must not be an empty list. To leave it unset, use null")
	}
	return nil
}

// NoLimit is the upper bound of a number that has none.
const NoLimit = int(^uint(0) >> 1)

func wholeNumber(low, high int) func(string) (int, error) {
	return func(text string) (int, error) {
		n, err := strconv.Atoi(text)
		switch {
		case err == nil && low <= n && n <= high:
			return n, nil
		case high == NoLimit:
			return 0, fmt.Errorf("must be a whole number of at least %d", low)
		}
		return 0, fmt.Errorf("must be a whole number from %d to %d", low, high)
	}
}

// Password reads a secret of one line, less the line end that file() leaves on it.
func (b *Block) Password(name, doc string) Arg[string] {
	return Parse(Secret(b.Text(name, doc)), func(text string) (string, error) {
		switch text = strings.TrimRight(text, "\r\n"); {
		case text == "":
			return "", errors.New("must not be empty. To leave it unset, use null")
		case strings.ContainsAny(text, "\r\n\x00"):
			return "", errors.New("must be one line")
		}
		return text, nil
	})
}

// HasNoNUL keeps a text from ending early for the programs and protocols that end theirs with that byte.
func HasNoNUL(text string) error {
	if strings.ContainsRune(text, 0) {
		return errors.New("must not hold a NUL character")
	}
	return nil
}
