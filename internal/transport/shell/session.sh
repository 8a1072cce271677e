# shellcheck shell=sh disable=SC2086,SC2154
# What the shell does before it runs a command. Descriptor 3 is the session's input.

# Hardened hosts export TMOUT, after which bash's read gives up as if its input had ended.
unset TMOUT

# Note the process session if it is this run's alone. Otherwise it may be the SSH
# server's, as with Dropbear, and the command gets one of its own.
_validate_session=none _validate_setsid=
if read -r _validate_stat 2>/dev/null </proc/self/stat; then
	set -- ${_validate_stat##*) }
	case $4 in
	"$$" | "$_validate_leader") _validate_session=$4 ;;
	*) _validate_setsid=$(command -v setsid) ;;
	esac
fi
