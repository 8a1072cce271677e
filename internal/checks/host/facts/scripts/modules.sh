# shellcheck shell=sh
list_modules() {
	for path in /lib/modules/"$(uname -r)"/modules.builtin /proc/modules; do
		! [ -e "$path" ] || cat "$path"
		end
	done
	test -e /proc/modules
	end
}
