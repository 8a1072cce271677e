# shellcheck shell=sh
# Takes docker or podman, and names. It asks for no field that holds the container's variables.
inspect_containers() {
	engine=$1; shift
	date +%s
	end
	if has "$engine"; then
		"$engine" container inspect --format '{"Name":{{json .Name}},"Created":{{json .Created}},"Restarts":{{json .RestartCount}},'\
'"ImageID":{{json .Image}},"Image":{{json .Config.Image}},"RestartPolicy":{{json .HostConfig.RestartPolicy}},"State":{{json .State}}}' -- "$@"
		end
	else
		(exit 127)
		end
		test -e "/run/$engine.sock" || test -e "/run/$engine"
		end
	fi
}
