# shellcheck shell=sh
# shellcheck disable=SC3013 # Every Linux shell has -ef and -ot.
find_outage() {
	outage='' config=/etc/nsswitch.conf
	[ -e $config ] || config=/usr/etc/nsswitch.conf
	[ -e $config ] || return
	true <"$config" || { outage=unreadable; return; }
	list_sources "$1"
	case " $sources " in *" compat "*)
		if grep -q '^+' "/etc/$1"; then listed=$sources; list_sources "$1_compat"; sources="$listed ${sources:-nis}"; fi
	esac
	for source in $sources; do
		case $source in files | compat) continue ;; esac
		has getent || { outage=no-getent; return; }
		case $source in
		systemd | mymachines | altfiles | usrfiles | extrausers | db | cache_oslogin) continue ;;
		sss) sssd_unused && continue ;;
		esac
		try_source "$1" || { outage="$outage $source"; return; }
	done
}
list_sources() {
	sources=''
	while IFS=': 	' read -r name rest || [ "$name" ]; do [ "$name" = "$1" ] && sources=${rest%[[:cntrl:]]}; done <"$config"
	sources=${sources%%#*}
	while case $sources in *\[*\]*) ;; *) false ;; esac; do sources="${sources%%\[*} ${sources#*\]}"; done
}
sssd_unused() {
	[ -e /etc/sssd ] || return 0
	[ -e /etc/sssd/sssd.conf ] && return 1
	if [ -x /etc/sssd ] && { [ -r /etc/sssd/conf.d ] || ! [ -e /etc/sssd/conf.d ]; }; then
		set -- /etc/sssd/conf.d/*.conf
		! [ -e "$1" ]; return
	fi
	[ /etc/sssd -ot /run/systemd/system ] || return
	case $(systemctl show -p ConditionResult -p ConditionTimestampMonotonic sssd.service) in
	*Monotonic=0*) return 1 ;;
	*Result=no*) return 0 ;;
	esac
	return 1
}
try_source() {
	outage=hidden
	[ "$source" = sss ] && [ "$(id -u)" != 0 ] && return 1
	outage=unavailable
	getent -s "$1:$source [NOTFOUND=return] files" "$1" root
	[ $? = 2 ] || getent -s "$1:$source" "$1" root || return
	case $source in
	sss)
		outage=no-sssctl
		domains=$(sssctl domain-list) && [ "$domains" ] || return
		outage=offline
		for domain in $domains; do
			case $(sssctl domain-status "$domain" --online) in *"status: Online"*) ;; *) return 1 ;; esac
		done ;;
	winbind) outage=no-controller; wbinfo --ping-dc || return ;;
	esac
	outage=''
}
