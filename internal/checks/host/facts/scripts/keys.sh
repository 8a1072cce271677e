# shellcheck shell=sh
read_keys() {
	limit=$1; shift
	for name do
		entry=$(getent passwd "$name" 2>/dev/null) || while IFS= read -r entry; do
			case $entry in "$name":*) break ;; esac
		done </etc/passwd
		entry=${entry%:*}; path=${entry##*:}/.ssh/authorized_keys
		if [ -f "$path" ]; then head -c "$limit" -- "$path" 2>/dev/null; end; else stat -L -- "$path" >/dev/null; (exit 9); end; fi
	done
}
