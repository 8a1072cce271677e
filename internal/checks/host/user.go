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
var checkAccountName = nameRule(`([0-9]+[^0-9:,*?/\x00-\x1f]|[^0-9+~:,*?/\x00-\x20-])[^:,*?/\x00-\x1f]*`,
	"must be one name, not a number, pattern or list")

type userBlock struct {
	exists      bool
	uid, gid    args.Arg[int]
	home, shell args.Arg[string]
	locked      args.Arg[bool]
	keys        []authorizedKey
	memberships []membership

	account  facts.Fact[facts.User]
	password facts.Fact[facts.State]   // Nil unless it is asserted.
	keyFile  facts.Fact[facts.KeyFile] // Likewise.
}

type membership struct {
	group  string
	wanted bool
	member facts.Fact[bool]
}

func readUserBlock(b *args.Block, q *facts.Query) factBlock {
	name := b.Word("name", "The user's name.").Required().Check(checkAccountName).Value
	exists := b.Bool("exists", "Whether the user must exist. With `false`, there must be no such user.").Default(true)
	u := &userBlock{
		exists: exists.Value, account: q.User(name),
		uid: b.Int("uid", "The user's numeric id.", 0, args.NoLimit),
		gid: b.Int("gid", "The numeric id of the user's primary group.", 0, args.NoLimit),
	}
	groups := readWords(b, "groups", "Groups that the user must be in, as the primary group or a supplementary one. "+
		"The user may be in other groups too.", checkAccountName)
	notGroups := readWords(b, "not_groups", "Groups that the user must not be in, such as `[\"sudo\", \"docker\"]`. "+
		"A group that does not exist has no members.", checkAccountName)
	u.home = b.Word("home", "The home directory, exactly as the account's entry gives it.")
	u.shell = b.Word("shell", "The login shell, exactly as the account's entry gives it.")
	u.locked = b.Bool("locked", "Whether the password of this local account must be locked, which means that its hash begins with `!` or `*`. "+
		"SSH keys can still work for such an account. This needs root, and the hash never leaves the host.")
	keys := args.ParseEach(b.Strings("authorized_keys", "Public keys that must be in `.ssh/authorized_keys` in the user's home, with any "+
		"options that are given here. Comments are ignored, and the file may hold more keys. Its owner and mode must let sshd use it."),
		parseWantedKey)
	needPresence(exists, u.uid, u.gid, groups, notGroups, u.home, u.shell, u.locked, keys)

	for _, group := range groups.Value {
		u.memberships = append(u.memberships, membership{group, true, q.Member(name, group, false)})
	}
	for _, group := range notGroups.Value {
		u.memberships = append(u.memberships, membership{group, false, q.Member(name, group, true)})
	}
	if slices.ContainsFunc(notGroups.Value, func(group string) bool { return slices.Contains(groups.Value, group) }) {
		notGroups.Reject("names a group that is also in groups, so the check could never pass.")
	}
	if u.locked.Given() {
		u.password = q.PasswordLocked(name)
	}
	if u.keys = keys.Value; keys.Given() {
		u.keyFile = q.AuthorizedKeys(name)
	}
	return factBlock{named("user", name), steadyState(exists.Value, u.judge)}
}

func (u *userBlock) judge(in judging) {
	user, found := find(in, u.account, u.exists)
	if !found {
		return
	}
	in.number(u.uid, user.UID)
	in.number(u.gid, user.GID)
	for _, m := range u.memberships {
		m.judge(in)
	}
	in.text(u.home, user.Home)
	in.text(u.shell, user.Shell)
	if u.password != nil {
		if state, known := learn(in.about("locked"), u.password); known {
			in.about("locked").state(state, u.locked.Value, "locked", "not locked")
		}
	}
	if u.keyFile != nil {
		judgeAuthorizedKeys(in.about("authorized_keys"), u.keys, u.keyFile)
	}
}

func (m membership) judge(in judging) {
	property, want, got := "groups", m.group, "not a member"
	if !m.wanted {
		property, want, got = "not_groups", "not in "+m.group, "a member"
	}
	in = in.about(property)
	if member, err := m.member(in.answers); errors.Is(err, facts.ErrMissing) {
		in.judge(!m.wanted, want, "no such group")
	} else if in.told(err) {
		in.judge(member == m.wanted, want, got)
	}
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

func judgeAuthorizedKeys(in judging, wanted []authorizedKey, fact facts.Fact[facts.KeyFile]) {
	file, known := learnContent(in, fact)
	if !known {
		return
	}
	lines := map[string][]authorizedKey{}
	for _, key := range parseAuthorizedKeys(file.Text) {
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
	in.told(file.Refused)
}
