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
	[ $w = m ] && [ $kind != o ] || return
	flags=$(lsattr -d "$(readlink -f "$path")" 2>&1)
	case $flags in
	lsattr:*"Not a tty"* | lsattr:*"Inappropriate ioctl"* | lsattr:*"ot supported"*) ;;
	"" | *lsattr:*) w=f ;;
	*) case ${flags%% *} in *i*) w=n ;; esac ;;
	esac
}
echo; echo access
for path do
	r=n w=n x=n kind=o
	[ -d "$path" ] && kind=d
	[ -f "$path" ] && kind=f
	if [ "$test" ]; then
		"$test" -r "$path" ']' && r=y
		"$test" -w "$path" ']' && w=y
		"$test" -x "$path" ']' && x=y
	elif [ -e "$path" ]; then judge_modes
	fi
	if [ $kind = o ]; then :; elif true <"$path"; then r=y; else r=n; fi
	echo $r$w$x$kind
done 2>/dev/null
