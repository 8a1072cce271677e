# shellcheck shell=sh
# Looks all names up at once, and then each that did not come back under its own spelling.
find_accounts() {
	database=$1; shift
	found=$(getent "$database" "$@" 2>/dev/null) || [ $? = 2 ] || found=''
	printf '%s\n' "$found"; end
	prepared=''
	for account do
		case "
$found" in *"
$account:"*) continue ;; esac
		if ! [ "$prepared" ]; then
			prepared=yes
			cat "/etc/$database"; end
			show_outage "$database"
		fi
		getent "$database" "$account"; end
	done
}
show_outage() { find_outage "$1" >/dev/null 2>&1; printf %s "${outage-}"; end; }
find_group_ids() {
	[ "$1" = some ] || show_outage group
	shift
	getent initgroups "$@"; end || for name do id -G -- "$name"; end; done
}
