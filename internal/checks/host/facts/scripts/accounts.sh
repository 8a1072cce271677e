# shellcheck shell=sh
find_accounts() {
	getent "$@"; end && return
	cat "/etc/$1"; end
	find_outage "$1" >/dev/null 2>&1; printf %s "$outage"; end
	if [ "$asked" ] && ! [ "$outage" ]; then getent "$@"; end; fi
}
find_group_ids() { getent initgroups "$@"; end; }
