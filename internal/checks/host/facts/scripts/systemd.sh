# shellcheck shell=sh
show_units() {
	properties=$1; shift
	systemctl show --no-pager --all --property="$properties" -- "$@"; end
	for link in /etc/systemd/system/* /etc/systemd/system/*.*/*; do [ -L "$link" ] && printf '%s\n' "$link"; done; end
}
