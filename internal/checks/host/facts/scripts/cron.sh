# shellcheck shell=sh
# shellcheck disable=SC3013 # Every Linux shell has -ef and -ot.
list_crontabs() {
	limit=$1
	if ! has_cron; then printf none
	elif [ /usr/sbin/crond -ef /bin/busybox ]; then printf busybox
	elif [ -e /etc/debian_version ]; then printf debian
	fi; end
	! [ -e /etc/cron.d ] || { [ -r /etc/cron.d ] && [ -x /etc/cron.d ]; }; end
	set -- /etc/crontab /etc/cron.d/*
	if [ "$(id -u)" = 0 ]; then
		end; end
		set -- "$@" /var/spool/cron/* /var/spool/cron/crontabs/* /var/spool/cron/tabs/*
	else
		id -un; end
		! has_cron || crontab -l; end
	fi
	for path do
		[ -f "$path" ] || continue
		printf %s "$path"; end
		stat -Lc '%a %u' "$path"; end
		head -c "$limit" "$path" 2>/dev/null; end
		known=''
		[ -r "$path" ] && case $path in
		/etc/*) while read -r first second _ _ _ sixth rest || [ "$first" ]; do
			case $first in @*) name_stranger "$second" ;; [-0-9*~]*) name_stranger "$sixth" ;; esac
		done <"$path" ;;
		*) name_stranger "${path##*/}" ;;
		esac 2>/dev/null; end
	done
}
has_cron() { has crontab || has cron || has crond; }
name_stranger() {
	case " root $known " in *" $1 "*) return ;; esac
	known="$known $1"
	id -u -- "$1" >/dev/null || printf '%s\n' "$1"
}
