# shellcheck shell=sh
ask_openrc() {
	rc-service --exists "$1"; end
	rc-service "$1" status; end
	visited=' '; [ "$2" ] && openrc_starts "$1"; end
}
# Succeeds if a service is in a runlevel of the boot, or one that is needs or wants it.
openrc_starts() {
	if [ -e /etc/runlevels/sysinit/"$1" ] || [ -e /etc/runlevels/boot/"$1" ] || [ -e /etc/runlevels/default/"$1" ]; then return; fi
	case $visited in *" $1 "*) return 1 ;; esac
	visited="$visited$1 "
	others=$(exec 2>/dev/null; rc-service "$1" needsme && rc-service "$1" wantsme) || return 2
	for other in $others; do openrc_starts "$other"; case $? in 0) return 0 ;; 2) return 2 ;; esac; done
	return 1
}
describe_sysv() {
	id -u; end
	level='[2345]'
	while IFS=: read -r id levels action rest; do
		case $id:$action in [!#]*:initdefault) level=$levels ;; esac
	done 2>/dev/null </etc/inittab
	read -r init 2>/dev/null </proc/1/comm && [ "$init" = init ] && [ -x /etc/init.d ] && [ -r /etc/rc3.d ]; end
}
ask_script() {
	[ -f /etc/init.d/"$1" ]; end && { /etc/init.d/"$1" status; end; }
	enabled=no
	# shellcheck disable=SC2231 # The level is a pattern.
	for link in /etc/rcS.d/S[0-9][0-9]"$1" /etc/rc$level.d/S[0-9][0-9]"$1"; do [ -e "$link" ] && enabled=yes; done
	[ $enabled = yes ]; end
}
