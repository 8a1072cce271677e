package host

import (
	"bytes"
	"errors"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/checks/host/facts"
)

// A number would be looked up as an id, and a hyphen taken for an option.
var checkAccountName = nameRule(`([0-9]+[^0-9:,*?/\x00-\x1f]|[^0-9+~:,*?/\x00-\x20-])[^:,*?/\x00-\x1f]*`, "must be one name, not a number, pattern or list")

func readUserBlock(b *args.Block, q *facts.Query) factBlock {
	name := b.Word("name", "The user's name.").Required().Check(checkAccountName).Value
	exists := b.Bool("exists", "Whether the user must exist.").Default(true)
	uid := b.Int("uid", "The user's number.", 0, args.NoLimit)
	gid := b.Int("gid", "The number of the primary group.", 0, args.NoLimit)
	groups := readWords(b, "groups", "Names of groups that the user must be in, as the primary group or another. There may be more.", checkAccountName)
	home := b.Word("home", "The home directory, as the account gives it.")
	loginShell := b.Word("shell", "The login shell, as the account gives it.")
	keys := args.ParseEach(b.Strings("authorized_keys", "Public keys that must be in `.ssh/authorized_keys` in the user's home, with any options that are given here. "+
		"Comments do not count, and there may be more keys."), parseWantedKey)
	needPresence(exists, uid, gid, groups, home, loginShell, keys)

	account := q.User(name)
	var memberships []facts.Fact[bool]
	for _, group := range groups.Value {
		memberships = append(memberships, q.Member(name, group))
	}
	var keyFile facts.Fact[string]
	if keys.Given() {
		keyFile = q.AuthorizedKeys(name)
	}
	return factBlock{named("user", name), steadyState(exists.Value, func(in judging) {
		user, found := find(in, account, exists.Value)
		if !found {
			return
		}
		in.number(uid, user.UID)
		in.number(gid, user.GID)
		for i, group := range groups.Value {
			if member, err := memberships[i](in.answers); errors.Is(err, facts.ErrMissing) {
				in.about("groups").judge(false, group, "no such group")
			} else if in.about("groups").told(err) {
				in.about("groups").judge(member, group, "not a member")
			}
		}
		in.text(home, user.Home)
		in.text(loginShell, user.Shell)
		if keyFile != nil {
			judgeAuthorizedKeys(in.about("authorized_keys"), keys.Value, keyFile)
		}
	})}
}

// authorizedKey is a line of authorized_keys.
type authorizedKey struct {
	fingerprint string
	options     []string
}

func parseAuthorizedKeys(text string) (keys []authorizedKey) {
	for rest := []byte(text); len(bytes.TrimSpace(rest)) > 0; {
		key, _, options, after, err := ssh.ParseAuthorizedKey(rest)
		if err != nil {
			break // It has passed over all lines that hold no key.
		}
		keys, rest = append(keys, authorizedKey{ssh.FingerprintSHA256(key), options}), after
	}
	return keys
}

func parseWantedKey(text string) (authorizedKey, error) {
	keys := parseAuthorizedKeys(strings.TrimPrefix(text, "\uFEFF"))
	if len(keys) != 1 {
		return authorizedKey{}, errors.New(`must be one public key, such as "ssh-ed25519 AAAA..."`)
	}
	return keys[0], nil
}

// grants reports whether a line does all that want does. The key of an authority
// cannot itself log in.
func (k authorizedKey) grants(want authorizedKey) bool {
	isAuthority := func(option string) bool { return strings.EqualFold(option, "cert-authority") }
	return slices.ContainsFunc(k.options, isAuthority) == slices.ContainsFunc(want.options, isAuthority) &&
		!slices.ContainsFunc(want.options, func(option string) bool { return !slices.Contains(k.options, option) })
}

func judgeAuthorizedKeys(in judging, wanted []authorizedKey, file facts.Fact[string]) {
	text, known := learnContent(in, file)
	if !known {
		return
	}
	lines := map[string][]authorizedKey{}
	for _, key := range parseAuthorizedKeys(text) {
		lines[key.fingerprint] = append(lines[key.fingerprint], key)
	}
	for _, want := range wanted {
		got := "no such key"
		if len(lines[want.fingerprint]) > 0 {
			got = "the key with other options"
		}
		// Options restrict a key only if no other line lets it in without them.
		grants := func(k authorizedKey) bool { return k.grants(want) }
		holds := slices.ContainsFunc(lines[want.fingerprint], grants) &&
			(len(want.options) == 0 || !slices.ContainsFunc(lines[want.fingerprint], func(k authorizedKey) bool { return !grants(k) }))
		in.judge(holds, want.fingerprint, got)
	}
}
