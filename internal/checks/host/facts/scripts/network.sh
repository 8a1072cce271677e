# shellcheck shell=sh
list_interfaces() { ip -o link show; end; ip -o addr show; end; }
list_routes() {
	if [ "$1" = -6 ] && [ -e /proc/net/route ] && ! [ -e /proc/net/ipv6_route ]; then :; else ip -o "$1" route show; fi; end
}
