# shellcheck shell=sh
# Each function takes what the settings are wanted for, which may be empty.

show_sshd() {
	has sshd || [ -e /etc/ssh/sshd_config ]
	end
	{ log=$(sshd -T ${1:+-C "$1"} 2>&1 >&3); } 3>&1
	# Its debugging output names the files that it reads. That takes another run, since -d changes the LogLevel that it reports.
	end && log=$(sshd -t -dd -h /dev/null 2>&1)
	printf '%s\n' "$log"
	end
	set --
	# This takes the names apart with no here-document, for which a shell may write a file.
	while case $log in *'load_server_config: filename '*) ;; *) false ;; esac; do
		log=${log#*load_server_config: filename }
		set -- "$@" "${log%%[[:cntrl:]]*}"
	done
	grep -Hn '^[[:space:]]*[^#[:space:]]' -- "$@" /dev/null
	end
}

show_ssh() {
	has ssh
	end
	{ log=$(ssh -G -- "${1:-any-host.invalid}" 2>&1 >&3); } 3>&1
	end
	printf '%s\n' "$log"
	end
}
