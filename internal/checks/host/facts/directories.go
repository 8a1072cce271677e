package facts

import (
	_ "embed"
	"strings"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// directoriesScript defines "find_outage DATABASE", since getent says "not found"
// for a name that a directory could not be asked about, too. It sets $outage to
// a reason and the source that has it, or to "".
//
// A source is unavailable if a search for root goes past it to the files, though
// told to stop at "not found". SSSD and winbind say "not found" while they are cut
// off from their servers, so their own tools are asked as well. Stock systems list
// SSSD and never configure it; where /etc/sssd is closed, its unit's conditions
// tell, unless the directory has changed since the boot.
//
//go:embed scripts/directories.sh
var directoriesScript string

// explainOutage returns nil if what find_outage said leaves no doubt.
func explainOutage(outage record, database string) error {
	reason, source, _ := strings.Cut(outage.text, " ")
	directory := "the directory " + verdict.Quote(source) + " in nsswitch.conf"
	localOnly := " For local accounts alone, use a file block on /etc/" + database + "."
	switch reason {
	case "":
		return outage.check("sh")
	case "unreadable":
		return verdict.Advise("nsswitch.conf cannot be read", sudoHint)
	case "no-getent":
		return notInstalled("getent")
	case "hidden":
		return verdict.Advise("only root can see whether SSSD is in use and online", sudoHint+localOnly)
	case "unavailable":
		return verdict.Advise(directory+" is not available", "Start its service, or take it out of nsswitch.conf."+localOnly)
	case "no-sssctl":
		return verdict.Advise("sssctl did not say whether SSSD is online", "Install sssd-tools and sssd-dbus on the host."+localOnly)
	case "offline":
		return verdict.Advise(directory+" has a domain that is offline", "See what sssctl domain-status says."+localOnly)
	case "no-controller":
		return verdict.Advise(directory+" does not reach its domain controller", "See what wbinfo --ping-dc says."+localOnly)
	}
	return errGarbled
}
