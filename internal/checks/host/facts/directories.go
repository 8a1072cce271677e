package facts

import (
	"strings"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// directoryCode defines "find_outage DATABASE", since getent says "not found"
// for a name that a directory could not be asked about, too. It sets $outage to
// a reason and the source that has it, or to "". $asked says whether any
// directory is in use.
//
// A source is unavailable if a search for root goes past it to the files, though
// told to stop at "not found". SSSD and winbind say "not found" while they are cut
// off from their servers, so their own tools are asked as well. Stock systems list
// SSSD and never configure it; where /etc/sssd is closed, its unit's conditions
// tell, unless the directory has changed since the boot.
const directoryCode = `find_outage() {
	outage= asked= config=/etc/nsswitch.conf
	[ -e $config ] || config=/usr/etc/nsswitch.conf
	[ -e $config ] || return
	true <$config || { outage=unreadable; return; }
	list_sources $1
	case " $sources " in *" compat "*)
		if grep -q '^+' /etc/$1; then listed=$sources; list_sources $1_compat; sources="$listed ${sources:-nis}"; fi
	esac
	for source in $sources; do
		case $source in files | compat) continue ;; esac
		has getent || { outage=no-getent; return; }
		case $source in
		systemd | mymachines | altfiles | usrfiles | extrausers | db | cache_oslogin) continue ;;
		sss) sssd_unused && continue ;;
		esac
		asked=yes
		try_source $1 || { outage="$outage $source"; return; }
	done
}
list_sources() {
	sources=
	while IFS=': 	' read -r name rest || [ "$name" ]; do [ "$name" = $1 ] && sources=${rest%[[:cntrl:]]}; done <$config
	sources=${sources%%#*}
	while case $sources in *\[*\]*) ;; *) false ;; esac; do sources="${sources%%\[*} ${sources#*\]}"; done
}
sssd_unused() {
	[ -e /etc/sssd ] || return 0
	[ -e /etc/sssd/sssd.conf ] && return 1
	if [ -x /etc/sssd ] && { [ -r /etc/sssd/conf.d ] || ! [ -e /etc/sssd/conf.d ]; }; then
		set -- /etc/sssd/conf.d/*.conf
		! [ -e "$1" ]; return
	fi
	[ /etc/sssd -ot /run/systemd/system ] || return
	case $(systemctl show -p ConditionResult -p ConditionTimestampMonotonic sssd.service) in
	*Monotonic=0*) return 1 ;;
	*Result=no*) return 0 ;;
	esac
	return 1
}
try_source() {
	outage=hidden
	[ $source = sss ] && [ "$(id -u)" != 0 ] && return 1
	outage=unavailable
	getent -s "$1:$source [NOTFOUND=return] files" $1 root
	[ $? = 2 ] || getent -s $1:$source $1 root || return
	case $source in
	sss)
		outage=no-sssctl
		domains=$(sssctl domain-list) && [ "$domains" ] || return
		outage=offline
		for domain in $domains; do
			case $(sssctl domain-status "$domain" --online) in *"status: Online"*) ;; *) return 1 ;; esac
		done ;;
	winbind) outage=no-controller; wbinfo --ping-dc || return ;;
	esac
	outage=
}
`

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
