# shellcheck shell=sh
# Gives two records for each user: the keys, and a description of their file, .ssh and the home.
read_keys() {
	limit=$1; shift
	for name do
		entry=$(getent passwd "$name" 2>/dev/null) || while IFS= read -r entry; do
			case $entry in "$name":*) break ;; esac
		done </etc/passwd
		entry=${entry%:*}; home=${entry##*:}; path=$home/.ssh/authorized_keys
		if [ -f "$path" ]; then head -c "$limit" -- "$path" 2>/dev/null; end; else stat -L -- "$path" >/dev/null; (exit 9); end; fi
		stat -Lc '%f:%s:%u:%g:%t:%T:%U:%G' -- "$path" "$home/.ssh" "$home"; end
	done
}
