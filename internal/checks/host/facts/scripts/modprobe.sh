# shellcheck shell=sh
# With --show-depends, modprobe says what it would do, also for a module that is loaded, and does none of it.
plan_modules() {
	test -e "/lib/modules/$(uname -r)/modules.dep.bin"
	end
	for name do
		modprobe --show-depends -- "$name"
		end
	done
}
