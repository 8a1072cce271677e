# shellcheck shell=sh
# shellcheck disable=SC3013 # Every Linux shell has -ef.
list_crontabs() {
	limit=$1 known=''
	describe_daemon; end
	! [ -e /etc/cron.d ] || { [ -r /etc/cron.d ] && [ -x /etc/cron.d ]; }; end
	set -- /etc/crontab /etc/cron.d/*
	if [ "$(id -u)" = 0 ]; then
		end; end
		date +%s && if [ -e /etc/shadow ]; then
			while IFS=: read -r name _ ageing || [ "$name" ]; do printf '%s:%s\n' "$name" "$ageing"; done </etc/shadow
		fi; end
		true; end
		set -- "$@" /var/spool/cron/* /var/spool/cron/crontabs/* /var/spool/cron/tabs/*
	else
		self=$(id -un) && printf %s "$self"; end
		own=$(if has crontab; then crontab -l 2>&1; fi && printf .); print_own $?; end
		true; end
		{ describe_cron_user "$self"; printf '%s\n' "$own" | describe_needs; } 2>/dev/null; end
	fi
	for path do
		[ -f "$path" ] || continue
		printf %s "$path"; end
		stat -Lc '%a %u %h' "$path" && if [ -L "$path" ]; then stat -c %u "$path"; fi; end
		head -c "$limit" "$path" 2>/dev/null; end
		if [ -r "$path" ]; then
			case $path in /etc/*) describe_needs system ;; *) describe_cron_user "${path##*/}"; describe_needs ;; esac <"$path"
		fi 2>/dev/null; end
	done
}
print_own() { printf %s "${own%.}"; return "$1"; }

# Programs of the same name follow different rules. Their messages tell them apart.
describe_daemon() {
	if daemon=$(command -v crond || command -v cron); then
		if [ "$daemon" -ef "$(command -v busybox)" ]; then echo busybox
		else grep -aoE 'NUMBER OF HARD LINKS|BAD LINK COUNT|/var/spool/cron[a-z/]*' "$daemon" || echo other
		fi
	elif has crontab; then echo other
	fi
}

# Says which of the users, shells and home directories in a crontab are there.
describe_needs() {
	while read -r first second _ _ _ sixth _ || [ "$first" ]; do
		case $1:$first in
		*:SHELL=* | *:HOME=*) value=${first#*=}; value=${value#[\"\']}; describe_usable "${value%[\"\']}" ;;
		system:@* | system:-@*) describe_cron_user "$second" ;;
		system:[-0-9*~]*) describe_cron_user "$sixth" ;;
		esac
	done
}
describe_usable() { ! [ -x "$1" ] || printf 'usable %s\n' "$1"; }
describe_cron_user() {
	case " $known " in *" $1 "*) return ;; esac
	known="$known $1"
	entry=$(getent passwd -- "$1") || while IFS= read -r entry; do case $entry in "$1":*) break ;; esac; done </etc/passwd
	case $entry in "$1":*:*:*:*) ;; *) return ;; esac
	printf 'user %s:x:%s\n' "$1" "${entry#*:*:}"
	entry=${entry%:*}; home=${entry##*:}
	if [ -d "$home" ]; then printf 'usable %s\n' "$home"; fi
}
