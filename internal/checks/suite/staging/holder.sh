# shellcheck shell=sh disable=SC1007,SC2015
# Makes a directory, prints its path, and removes it when the input ends.
# $1 is where to make it, and $2 an earlier one to remove. Either may be empty.
# A file's x bit does not count under noexec, and such a place is the last resort:
# many suites run no file of their own.
remove() { rm -rf -- "$1" || { chmod -R u+rwx "$1"; rm -rf -- "$1"; }; } 2>/dev/null
create() { dir=$(CDPATH= cd -- "$1" && mktemp -d "${PWD%/}/validate.XXXXXXXX"); }
runs() { true >"$dir/x" && chmod 700 "$dir/x" && [ -x "$dir/x" ] && rm "$dir/x" || { remove "$dir"; false; }; }
trap '' HUP INT PIPE
for tool in tar gzip mktemp; do
	command -v $tool >/dev/null || { printf %s $tool >&2; exit 127; }
done
[ -z "$2" ] || remove "$2"
if [ "$1" ]; then set -- "$1"; else set -- "${TMPDIR:-/tmp}" /tmp /var/tmp "${HOME:-/tmp}"; fi
dir=
for parent; do create "$parent" && runs && break; dir=; done 2>/dev/null
[ "$dir" ] || for parent; do create "$parent" && break; done
[ "$dir" ] || exit 1
trap 'remove "$dir"; exit' TERM
printf '%s\0' "$dir"
if ! read -r _; then
	{ sleep 2; remove "$dir"; } >/dev/null 2>&1 &
fi
remove "$dir"
