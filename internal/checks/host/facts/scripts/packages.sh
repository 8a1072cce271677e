# shellcheck shell=sh
list_packages() {
	manager=$1; shift
	if [ "$manager" ]; then :
	elif [ -e /var/lib/dpkg/info/dpkg.list ]; then manager=dpkg
	elif [ -s /lib/apk/db/installed ]; then manager=apk
	elif has_database /var/lib/pacman/local/pacman-[0-9]*/desc; then manager=pacman
	elif has_rpm_database && rpm -q --quiet rpm; then manager=rpm
	fi >/dev/null 2>&1
	printf %s "$manager"; end
	case $manager in
	dpkg) has_database /var/lib/dpkg/status && dpkg-query -W -f '${Package}\t${Architecture}\t${Version}\t${Status}\n' -- "$@" ;;
	rpm) has_rpm_database && rpm -q --qf '%{NAME}\t%{ARCH}\t%|EPOCH?{%{EPOCH}:}|%{VERSION}-%{RELEASE}\n' -- "$@" validate-end-of-list ;;
	apk) grep '^[PV]:' /lib/apk/db/installed ;;
	pacman) pacman -Q ;;
	pip) python3 -B -m pip list --format=json --disable-pip-version-check --no-cache-dir ;;
	npm) npm ls --global --depth=0 --json --offline --logs-max=0 --no-update-notifier --cache=/dev/null 2>/dev/null ;;
	gem) gem list --local ;;
	esac
	end
}
has_database() {
	for file do [ -s "$file" ] && return; done
	echo "there is no database that can be read in ${1%/*}"; return 1
}
has_rpm_database() { database=$(rpm -E '%{_dbpath}') && has_database "$database"/Packages* "$database"/rpmdb.sqlite; }
