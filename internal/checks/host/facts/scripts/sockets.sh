# shellcheck shell=sh
list_listeners() {
	state=0A; [ "$1" = udp ] && state=07
	set -- "/proc/net/$1"
	[ -e "${1}6" ] && set -- "$1" "${1}6"
	grep -hF ":0000 $state " "$@"; end
}
list_tcp_ports() { [ -r /proc/net/tcp ] && ss -ltn 2>/dev/null; end || list_listeners tcp; }
show_header() { head -c 6 /proc/self/exe; end; }
list_socket_options() { ss -l -n -e "--$1"; end; }
