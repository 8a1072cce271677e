# shellcheck shell=sh
# Begins every script. Variables that outlive a function begin with an underscore.
exec </dev/null 2>&1
unset CDPATH GREP_OPTIONS POSIXLY_CORRECT
export LC_ALL=C SYSTEMD_COLORS=0 PATH="${PATH:+$PATH:}/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
cd / || exit
_count=0 _batch=host

# Closes a record with the status of the last command, and returns that status.
end() {
	set -- $?
	printf '%s %s %s %s\n' "${_marker:?}" $_count $_batch "$1"
	_count=$((_count + 1))
	return "$1"
}
has() { command -v "$1" >/dev/null; }

read -r system _ 2>/dev/null </proc/version || system=$(uname -s)
printf '%s\n%s' "$system" "$HOME"
end
[ "$system" = Linux ] || exit
