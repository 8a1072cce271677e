# shellcheck shell=sh
examine() {
	test=$1 all=$2 one=$3; shift 3
	count=$# passed=''
	for path do
		if $test "$path"; then passed=${passed}y; set -- "$@" "${_disguise:?}$path"; else passed=${passed}n; fi
	done 2>/dev/null
	shift "$count"
	printf %s "$passed"; end
	[ $# -gt 0 ] || return
	$all "$@" 2>/dev/null
	end || for path do $one "$path" 2>/dev/null; end; done
}
opens() { [ -f "$1" ] && true <"$1"; }
is_link() { [ -L "$1" ]; }
read_files() { limit=$1; shift; examine opens "head -v -c $limit" "head -c $limit" "$@"; }
digest_files() { examine opens sha256sum sha256sum "$@"; }
read_links() { examine is_link 'readlink -z' readlink "$@"; }
