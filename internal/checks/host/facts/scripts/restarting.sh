# shellcheck shell=sh
list_restarting() {
	[ -d /run/systemd/system ] &&
		systemctl show --no-pager --state=auto-restart,auto-restart-queued,start-pre --property=ExecStart -- '*.service'
	end
}
