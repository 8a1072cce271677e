package args

import (
	"errors"
	"strings"
)

// base64PEM is how "-----BEGIN" starts once it is encoded, as many clouds'
// attributes and secret stores give it.
const base64PEM = "LS0tLS1CRUdJT"

// PEM reads the text of a key or of certificates.
func (b *Block) PEM(name, doc string) Arg[string] {
	return b.String(name, doc).Check(func(text string) error {
		if strings.HasPrefix(strings.TrimSpace(text), base64PEM) {
			return errors.New("is encoded in base64. Pass it through base64decode()")
		}
		return nil
	})
}

// HoldsNoKey guards an argument that is stored, and whose parser would skip a
// private key in a combined file. remedy is a sentence with no full stop.
func HoldsNoKey(remedy string) func(string) error {
	return func(text string) error {
		if strings.Contains(text, "PRIVATE KEY") {
			return errors.New("holds a private key, which would be stored in state. " + remedy)
		}
		return nil
	}
}

// IsPath refuses a file's text in place of its path, since paths are stored and
// quoted in messages. remedy is a sentence with no full stop.
func IsPath(remedy string) func(string) error {
	return func(path string) error {
		if strings.Contains(path, "\n") || strings.Contains(path, "PRIVATE KEY") || strings.HasPrefix(path, base64PEM) ||
			strings.Contains(path, " AAAA") {
			return errors.New("must be a path. " + remedy)
		}
		return nil
	}
}
