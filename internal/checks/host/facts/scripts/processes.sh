# shellcheck shell=sh
list_processes() {
	limit=$1 count=0 statuses='' commands=''
	for directory in /proc/[0-9]*; do
		statuses="$statuses $directory/status" commands="$commands ${_disguise:?}$directory/cmdline" count=$((count + 1))
		[ $count -lt 250 ] || show_processes
	done
	[ $count = 0 ] || show_processes
}
# shellcheck disable=SC2086 # The lists are to be split, and hold no spaces.
show_processes() {
	grep -aHE '^(Name|State|PPid|Uid|Threads):' $statuses; end
	head -v -c "$limit" $commands 2>/dev/null; end
	count=0 statuses='' commands=''
}
