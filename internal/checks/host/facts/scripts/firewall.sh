# shellcheck shell=sh
list_nftables() {
	nft -s list ruleset
	end
}

# Takes "ip" or "ip6". Unlike "iptables -S", the programs that save make no table and load no module for one.
list_iptables() {
	if has "$1tables-nft-save"; then "$1tables-nft-save"; else "$1tables-save"; fi
	end
	names=''
	! [ -e "/proc/net/$1_tables_names" ] || { names=$(cat "/proc/net/$1_tables_names") && printf %s "$names"; }
	end
	[ "$names" ] || return
	if has "$1tables-legacy-save"; then "$1tables-legacy-save"; else "$1tables-save"; fi
	end
}

has_ipv6() {
	[ -e /proc/net/dev ] && { ! [ -e /proc/net/if_inet6 ] || head -c 1 /proc/net/if_inet6; }
	end
}
