# shellcheck shell=sh
describe_files() {
	option=$1; shift
	stat "$option" '%f:%s:%u:%g:%t:%T:%U:%G:%n' -- "$@"; end && return
	for path do if [ -L "$path" ]; then printf y; else printf n; fi; done; end
}
describe_space() { stat -f -c '%b:%f:%a:%n' -- "$@"; end; }
