# shellcheck shell=sh
show_services() {
	if [ -d /run/systemd/system ]; then
		printf systemd; end
		show_units "$@"
	elif [ -e /run/openrc/softlevel ]; then
		printf openrc; end; shift 2
		for name do ask_openrc "${name%.service}"; done
	else
		printf sysv; end; shift 2
		describe_sysv
		for name do ask_script "${name%.service}"; done
	fi
}
