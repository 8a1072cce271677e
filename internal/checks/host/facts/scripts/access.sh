# shellcheck shell=sh
# shellcheck disable=SC3013 # Every Linux shell has -ef and -ot.
try_access() {
	user=$1 code=$2 test='['
	shift 2
	if [ "$BB_ASH_VERSION" ] || [ /bin/sh -ef "$(command -v busybox)" ]; then
		test=/usr/bin/[
		"$test" --version >/dev/null 2>&1 || test=''
	fi
	if [ "$user" = "$(id -un)" ]; then (set -- "$test" "$@"; eval "$code")
	elif [ "$(id -u)" != 0 ]; then printf unprivileged
	elif has runuser; then runuser -s /bin/sh -c "$code" -- "$user" sh "$test" "$@"
	else su -s /bin/sh -c "$code" -- "$user" sh "$test" "$@"
	fi
	end
	# The kernel's answer leaves out only whether a mount allows devices.
	for path do if [ -b "$path" ] || [ -c "$path" ]; then test=''; fi; done
	[ "$test" ] && return
	cat /proc/self/mountinfo; end
	for path do readlink -f "$path"; end; done
}
