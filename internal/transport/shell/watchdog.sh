# shellcheck shell=sh disable=SC2030,SC2086,SC2154
# Waits on the session's input. A line releases it. The end of input means that the
# provider gave up or is gone, so it ends the shell, its descendants and the orphans in
# their sessions. It runs under sudo if the command does, which is why this is not left
# to SSH's signal request.
(
	trap '' HUP INT TERM PIPE
	read -r line && exit
	doomed=" $$ "
	read -r self line </proc/self/stat
	for signal in TERM KILL; do
		grew=yes
		while [ "$grew" ]; do
			grew=
			for file in /proc/[0-9]*/stat; do
				read -r line <"$file" || continue
				pid=${line%% *}
				set -- ${line##*) }
				case " $self$doomed" in *" $pid "*) continue ;; esac
				case $doomed in *" $2 "* | *" $4 "*) ;; *) [ "$4" = "$_validate_session" ] || continue ;; esac
				doomed="$doomed$pid " grew=yes
			done
		done
		kill -$signal $doomed
		kill -$signal -$$
		[ $signal = KILL ] || sleep 1
	done
) <&3 3<&- >/dev/null 2>&1 &
exec 3<&-
