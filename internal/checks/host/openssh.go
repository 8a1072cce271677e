package host

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/checks/host/facts"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/checks/host/settings"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// unreportedKeywords are those that each program leaves out while they are not set. Any
// other that it leaves out is one that it does not know, and proves nothing.
var unreportedKeywords = map[string]string{
	"sshd": "acceptenv allowgroups allowusers denygroups denyusers hostcertificate setenv subsystem",
	"ssh": "bindaddress bindinterface certificatefile controlpath dynamicforward hostkeyalias identityagent ignoreunknown " +
		"kbdinteractivedevices knownhostscommand localcommand localforward pkcs11provider preferredauthentications proxycommand proxyjump " +
		"remotecommand remoteforward revokedhostkeys sendenv setenv",
}

func judgeOpenSSH(in judging, program string, fact facts.Fact[facts.OpenSSH], keyword string, want *wantedSetting) {
	reported, err := fact(in.answers)
	if errors.Is(err, facts.ErrMissing) {
		in.absent()
		err = verdict.Advise(program+" is not installed", "If a host may be without it, set if_present = true.")
	}
	if !in.told(err) {
		return
	}
	current := cmp.Or(facts.RenamedSSHKeywords[keyword], keyword)
	values := reported.Values[keyword]
	if values == nil {
		values = reported.Values[current]
	}
	switch {
	case values != nil:
	case slices.Contains(strings.Fields(unreportedKeywords[program]), keyword):
		err = settings.ErrNotSet
	default:
		err = verdict.Advise(program+" does not report this keyword",
			"Check the spelling of the "+program+" setting's key. This version of OpenSSH may not have it.")
	}
	overrides := reported.Overrides[current]
	if len(overrides) > 0 {
		in.absence = nil
	}
	want.judgeFound(in, opensshSetting(current, values), err)
	for _, override := range overrides {
		seen := opensshSetting(current, []string{override.Value})
		if strings.HasSuffix(current, "users") || strings.HasSuffix(current, "groups") || current == "acceptenv" {
			seen.values = strings.Fields(override.Value)
		}
		// A list that begins with one of these changes a default that sshd does not show.
		relative := seen.commaList && strings.IndexAny(override.Value, "+-^") == 0
		if relative || !want.fits(seen) {
			in.told(verdict.Advise("a Match block gives it another value for some connections, at "+override.Place,
				`To check the value for one kind of connection, set connection, as in "user=deploy,addr=10.0.0.5".`))
			return
		}
	}
}

func opensshSetting(keyword string, values []string) seenSetting {
	seen := seenSetting{
		values:    values,
		same:      func(want, got string) bool { return sameSSHValue(keyword, want, got) },
		commaList: keyword == "ciphers" || keyword == "macs" || strings.HasSuffix(keyword, "algorithms"),
	}
	if keyword == "setenv" || strings.HasSuffix(keyword, "command") {
		seen.withheld = "another value"
	}
	return seen
}

// sshSynonyms are the words that OpenSSH reads as the same, and prints as either.
var sshSynonyms = map[string]string{"true": "yes", "false": "no", "off": "no", "without-password": "prohibit-password"}

func sameSSHValue(keyword, want, got string) bool {
	want, got = facts.SingleSpaced(want), facts.SingleSpaced(got)
	// Names, paths and commands have a letter case. OpenSSH's own words have none.
	for _, suffix := range []string{"user", "users", "groups", "env", "command", "file", "path", "directory", "subsystem"} {
		if strings.HasSuffix(keyword, suffix) || strings.Contains(got, "/") {
			return want == got
		}
	}
	want, got = strings.ToLower(want), strings.ToLower(got)
	return cmp.Or(sshSynonyms[want], want) == cmp.Or(sshSynonyms[got], got)
}
