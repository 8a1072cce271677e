# shellcheck shell=sh
list_mounts() {
	for path do
		if cd -P "$path"; then printf '%s\n' "$PWD"; elif [ -e "$path" ]; then readlink -f "$path"; fi 2>/dev/null; end
	done
	cd /
	cat /proc/self/mountinfo; end
}
