# shellcheck shell=sh
# Shows the units, and then those that they lead to, round by round.
show_units() {
	properties=$1 seen=" $2 "; shift 2
	case $properties in *UnitFileState*)
		set -- "$@" default.target multi-user.target
		for link in /etc/systemd/system/* /etc/systemd/system/*.*/* /run/systemd/system/*.*/* /run/systemd/generator*/*.*/* \
			/lib/systemd/system/*.*/* /usr/lib/systemd/system/*.*/*; do
			[ -L "$link" ] && ! [ -c "$link" ] && printf '%s\n' "$link"
		done
	esac; end
	read -r self </proc/self/stat; printf %s "$self"; end
	seen="$seen$* " further=$*
	while [ "$further" ]; do
		units=$(systemctl show --no-pager --all --property="$properties" -- "$@" 2>&1)
		print_units $?; end || return
		find_further_units
		# shellcheck disable=SC2086 # Names hold no spaces or wildcards.
		set -- $further
	done
}
print_units() { printf '%s\n' "$units"; return "$1"; }
find_further_units() {
	further='' names='' ids='' usual=$IFS IFS='
'
	set -f
	for line in $units; do
		case $line in
		Id=*) ids="$ids ${line#*=}" ;;
		Names=*) seen="$seen${line#*=} " ;;
		Unit=* | WantedBy=* | RequiredBy=* | BoundBy=* | UpheldBy=*) names="$names ${line#*=}" ;;
		TriggeredBy=*) case $properties in *UnitFileState*) names="$names ${line#*=}" ;; esac ;;
		esac
	done
	IFS=$usual
	set +f
	# systemd knows nothing of a parent that it has had no reason to load.
	case $properties in *UnitFileState*) for id in $ids; do
		for link in /etc/systemd/system/*.target.*/"$id" /etc/systemd/system/*.service.*/"$id"; do
			parent=${link#/etc/systemd/system/}; parent=${parent%/*}; parent=${parent%.*}
			case $parent in *@.* | *[!A-Za-z0-9_:.@\\-]*) ;; *) names="$names $parent" ;; esac
		done
	done; esac
	set -f
	for name in $names; do
		case $name in \"*) name=${name#?}; name=$(printf %b "${name%?}") ;; esac
		case $seen in *" $name "*) ;; *) seen="$seen$name " further="$further $name" ;; esac
	done
	set +f
}
