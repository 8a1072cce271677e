# shellcheck shell=sh
# Each function takes a limit in bytes, a directory, steps down from it such as "/=home/?*/=.ssh", and find's tests.
# The tests are shell words, in which $top stands before every absolute path.

# An entry begins with two slashes, which no path holds. A link has a second entry for what it leads to.
list_tree() {
	if [ -z "${_describe-}" ]; then
		_describe="-printf '//%y%m:%U:%G:%p\\n'"
		find / -maxdepth 0 -printf '' 2>/dev/null || _describe="-exec stat -c '//=%f:%u:%g:%n' {} +"
	fi
	top=''
	search "$1" "$2" "$3" "$4 $_describe -type l -exec stat -L -c '//>%f:%u:%g:%n' {} +"
}

# Only regular files are opened. The heading of /dev/null marks where head starts again.
read_tree() {
	top=${_disguise:?}
	search "$1" "$top$2" "$3" "$4 \\( -type f -o -type l -exec test -f {} \\; \\) -exec head -v -c $5 \"\$top/dev/null\" {} +"
}

# Makes a record of what find prints, and one of its errors and status.
search() {
	{ errors=$({ { find_below "$2" "$3" "$4"; echo "status $?" >&2; } | head -c "$1" >&3; } 2>&1); } 3>&1
	end
	printf %s "$errors"
	end
}

# The shell takes the steps, since find would not follow a link that a wildcard matches.
find_below() {
	steps=$2 expression=$3
	set -- "$1"
	while [ "$steps" ]; do
		steps=${steps#/}; step=${steps%%/*}; steps=${steps#"$step"}
		count=$#
		for directory do
			if [ "$step" != "${step#=}" ]; then
				set -- "$@" "$directory/${step#=}"
			elif [ -d "$directory/" ] && true 2>/dev/null <"$directory/"; then
				for entry in "$directory"/* "$directory"/.[!.]* "$directory"/..?*; do
					case ${entry##*/} in # The shell leaves a pattern that matches nothing.
					'*' | '.[!.]*' | '..?*') [ -e "$entry" ] || [ -L "$entry" ] || ! [ -x "$directory/" ] || continue ;;
					esac
					# shellcheck disable=SC2254 # It is a pattern.
					case ${entry##*/} in ${step#?}) [ -f "$entry" ] || set -- "$@" "$entry" ;; esac
				done
			else
				find "$directory/" -maxdepth 1 >/dev/null # It says why not.
			fi
		done
		shift "$count"
	done
	[ $# = 0 ] || eval "find \"\$@\" $expression"
}
