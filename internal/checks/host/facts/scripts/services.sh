# shellcheck shell=sh
show_services() {
	if [ -d /run/systemd/system ]; then
		printf systemd; end
		show_units "$@"
	elif [ -e /run/openrc/softlevel ]; then
		printf openrc; end
		case $1 in *UnitFileState*) boot=yes ;; *) boot='' ;; esac; shift 2
		for name do ask_openrc "${name%.service}" "$boot"; done
	else
		printf sysv; end; shift 2
		describe_sysv
		for name do ask_script "${name%.service}"; done
	fi
}
