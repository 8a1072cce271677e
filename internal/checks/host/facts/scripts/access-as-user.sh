# shellcheck shell=sh
test=$1; shift
judge_modes() {
	if [ "$(id -u)" = 0 ] || [ -O "$path" ]; then
		[ -r "$path" ] && r=m
		[ -w "$path" ] && w=m
	else
		mode=$(stat -Lc %a "$path") || mode=777
		case $mode in *[4567] | *[4567]?) r=a ;; esac
		case $mode in *[2367] | *[2367]?) w=a ;; esac
	fi
	if found=$(find "$path" -maxdepth 0 -executable); then [ "$found" ] && x=y; else x=u; fi
	[ $w = m ] && [ $kind != o ] && [ $kind != v ] || return
	flags=$(lsattr -d "$(readlink -f "$path")" 2>&1)
	case $flags in
	lsattr:*"Not a tty"* | lsattr:*"Inappropriate ioctl"* | lsattr:*"ot supported"*) ;;
	"" | *lsattr:*) w=f ;;
	*) case ${flags%% *} in *i*) w=n ;; esac ;;
	esac
}
# Sets i for the interpreter that a #! line names.
judge_interpreter() {
	[ "$(head -c 2 "$path")" = '#!' ] && { IFS= read -r line <"$path" || [ "$line" ]; } || return
	set -f
	# shellcheck disable=SC2086 # The line is to be split.
	set -- ${line#??}
	set +f
	if ! [ -f "$1" ] || ! [ -x "$1" ]; then i=n; return; fi
	[ "${1##*/}" = env ] || return
	shift
	# Without -S, env takes the rest of the line for one name.
	case $1 in -S) shift ;; -*) i=u; return ;; *) [ $# = 1 ] || { i=n; return; } ;; esac
	case $1 in *[[:cntrl:]]*) i=n ;; *) command -v "$1" >/dev/null || i=u ;; esac
}
echo; echo access
for path do
	r=n w=n x=n i=y kind=o
	[ -d "$path" ] && kind=d
	[ -f "$path" ] && kind=f
	if [ -b "$path" ] || [ -c "$path" ]; then kind=v; fi
	if [ "$test" ]; then
		"$test" -r "$path" ']' && r=y
		"$test" -w "$path" ']' && w=y
		"$test" -x "$path" ']' && x=y
	elif [ -e "$path" ]; then judge_modes
	fi
	case $kind in f | d) if true <"$path"; then r=y; else r=n; fi ;; esac
	[ $r$x$kind != yyf ] || judge_interpreter
	echo "$r$w$x$kind$i"
done 2>/dev/null
