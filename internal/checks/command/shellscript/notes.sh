# shellcheck shell=sh disable=SC2154
# The functions that a rewritten script calls. Each leaves $? as it found it.
# transport/shell sets the halves of the marker, and script.go the descriptor.

_validate_left=$_validate_marker_left _validate_right=$_validate_marker_right
unset _validate_marker_left _validate_marker_right _validate_functions
_validate_flags=e _validate_handlers=0
export LVM_SUPPRESS_FD_WARNINGS=1 # LVM would complain of the descriptor.

# _validate_note EVENT SITE tells the provider, unless the script is dealing with failures itself.
_validate_note() {
	set -- "$1" "$2" "$?"
	case $_validate_handlers$_validate_flags in
	0*e*) command printf '%s%s%s %s %s\n' "$_validate_left" "$_validate_right" "$@" >&"$_validate_fd" || : ;;
	esac
	return "$3"
}

# _validate_handle 1 or -1 goes around the call of a function whose failure the script handles.
_validate_handle() {
	set -- "$1" "$?"
	_validate_handlers=$((_validate_handlers + $1))
	return "$2"
}

# _validate_drain SITE keeps a pipe open after its reader has ended, for a second or a MiB at
# most. A writer that ends meanwhile was not stopped by its reader, so its status is its own.
_validate_drain() {
	set -- "$1" "$?"
	set +e
	PATH=/usr/bin:/bin:$PATH
	unset -f head sleep kill wait
	sleep 1 >/dev/null &
	_validate_timer=$!
	{
		(
			trap 'kill -9 "$!"' ALRM
			head -c 1048576 <&3 &
			wait
			kill -9 "$_validate_timer"
		) >/dev/null &
	} 3<&0
	wait "$_validate_timer" && kill -s ALRM "$!"
	_validate_note excuse "$1"
	return "$2"
}
