package host

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/checks/host/facts"
)

type usersBlock struct {
	exclude                       []string
	minUID, maxUID                int64
	uniqueUIDs, onlyRoot, noEmpty bool
	maxDays                       args.Arg[int]
	shells                        []string
	users                         facts.Fact[[]facts.LocalUser]
	shadow                        facts.Fact[map[string][]facts.ShadowEntry] // Nil unless it is needed.
}

var checkShell = nameRule(`/[^:]*`, `must be a whole path, such as "/usr/sbin/nologin"`)

func readUsersBlock(b *args.Block, q *facts.Query) factBlock {
	exclude := readWords(b, "exclude", "The names of accounts to leave out.", checkAccountName)
	minUID := b.Int("min_uid", "Selects only accounts with this uid or a higher one.", 0, args.NoLimit)
	maxUID := b.Int("max_uid", "Selects only accounts with this uid or a lower one.", 0, args.NoLimit)
	unique := b.Bool("unique_uids", "Asserts that no two of the selected accounts have the same uid.")
	onlyRoot := b.Bool("only_root_has_uid_0", "Asserts that no selected account but `root` has uid 0.")
	noEmpty := b.Bool("no_empty_passwords", "Asserts that no selected account has an empty password. A locked one is not empty. It needs root.")
	maxDays := b.Int("max_password_days", "The greatest number of days for which a password may be valid, as `chage -M` sets it. "+
		"Accounts whose password is locked are passed over. It needs root.", 0, args.NoLimit)
	shells := readWords(b, "shell_one_of", "The login shells that the selected accounts may have, written as in `/etc/passwd`.", checkShell)
	needOrder(minUID, maxUID)
	if args.AllAbsent(maxDays, shells) && !slices.ContainsFunc([]args.Arg[bool]{unique, onlyRoot, noEmpty}, mayBeTrue) {
		b.Reject("This block asserts nothing. Set unique_uids, only_root_has_uid_0 or no_empty_passwords to true, " +
			"or set max_password_days or shell_one_of.")
	}
	if onlyRoot.Value && minUID.Value > 0 {
		onlyRoot.Reject("would always pass, since min_uid leaves out uid 0. Put it in a users block of its own.")
	}

	u := &usersBlock{
		exclude: exclude.Value, minUID: int64(minUID.Value), maxUID: int64(maxUID.Or(args.NoLimit)),
		uniqueUIDs: unique.Value, onlyRoot: onlyRoot.Value, noEmpty: noEmpty.Value, maxDays: maxDays, shells: shells.Value,
		users: q.LocalUsers(),
	}
	if u.noEmpty || maxDays.Given() {
		u.shadow = q.ShadowEntries()
	}
	return factBlock{"users", u.judge}
}

func mayBeTrue(arg args.Arg[bool]) bool { return arg.Value || !arg.Known() }

func (u *usersBlock) judge(in judging) {
	all, known := learn(in, u.users)
	if !known {
		return
	}
	var users []facts.LocalUser
	sharing := map[int64]int{}
	for _, user := range all {
		if u.minUID <= user.UID && user.UID <= u.maxUID && !slices.Contains(u.exclude, user.Name) {
			users = append(users, user)
			sharing[user.UID]++
		}
	}
	if len(users) == 0 {
		in.absent()
		in.advise(false, "at least one account", "none selected", "If a host may have no such account, set if_present = true.")
		return
	}
	uid := func(user facts.LocalUser) string { return "uid " + strconv.FormatInt(user.UID, 10) }
	if u.uniqueUIDs {
		judgeEachUser(in.about("unique_uids"), users, "a uid for each", func(user facts.LocalUser) (string, bool) {
			return uid(user), sharing[user.UID] == 1
		})
	}
	if u.onlyRoot {
		judgeEachUser(in.about("only_root_has_uid_0"), users, "only root", func(user facts.LocalUser) (string, bool) {
			return uid(user), user.UID != 0 || user.Name == "root"
		})
	}
	if u.shells != nil {
		judgeEachUser(in.about("shell"), users, strings.Join(u.shells, " or "), func(user facts.LocalUser) (string, bool) {
			return quoteIfOdd(user.Shell), slices.Contains(u.shells, user.Shell)
		})
	}
	if u.shadow != nil {
		u.judgePasswords(in, users)
	}
}

func (u *usersBlock) judgePasswords(in judging, users []facts.LocalUser) {
	shadow, known := learn(in.about("passwords"), u.shadow)
	if !known {
		return
	}
	// Programs differ in which of an account's entries they use, so all count.
	passwords := func(user facts.LocalUser) []facts.ShadowEntry {
		if user.Password == facts.ShadowedPassword {
			return shadow[user.Name]
		}
		return append([]facts.ShadowEntry{{Password: user.Password, MaxDays: -1}}, shadow[user.Name]...)
	}
	if u.noEmpty {
		judgeEachUser(in.about("no_empty_passwords"), users, "no empty password", func(user facts.LocalUser) (string, bool) {
			return "empty", !slices.ContainsFunc(passwords(user), func(p facts.ShadowEntry) bool { return p.Password == facts.EmptyPassword })
		})
	}
	if !u.maxDays.Given() {
		return
	}
	judgeEachUser(in.about("password days"), users, fmt.Sprint("at most ", u.maxDays.Value), func(user facts.LocalUser) (string, bool) {
		for _, p := range passwords(user) {
			switch {
			case p.Password == facts.LockedPassword || p.Password == facts.ShadowedPassword: // No password has the hash "x".
			case p.MaxDays < 0:
				return "never expires", false
			case p.MaxDays > u.maxDays.Value:
				return strconv.Itoa(p.MaxDays), false
			}
		}
		return "", true
	})
}

func judgeEachUser(in judging, users []facts.LocalUser, want string, examine func(facts.LocalUser) (detail string, fits bool)) {
	var misfits []string
	for _, user := range users {
		if detail, fits := examine(user); !fits {
			misfits = append(misfits, quoteIfOdd(user.Name)+" ("+detail+")")
		}
	}
	in.judge(len(misfits) == 0, want, someOf(misfits, func(misfit string) string { return misfit }))
}
