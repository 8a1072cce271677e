# shellcheck shell=sh
# Prints "NAME:PASSWORD:..." for each account, where PASSWORD is only a word for its kind. Of a line
# that is not well formed, in which a hash could be anywhere, it prints only "?" and the line's number.
list_accounts() {
	number=0
	while IFS= read -r line || [ "$line" ]; do
		number=$((number + 1))
		line=${line#"${line%%[![:space:]]*}"}
		case $line in '' | '#'* | [+-]*) continue ;; esac
		name=${line%%:*} rest=${line#*:}
		case ${rest%%:*} in '') kind=empty ;; x) kind=shadowed ;; [!$./0-9A-Za-z_]*) kind=locked ;; *) kind='hash' ;; esac
		rest=${rest#*:}
		case $name in '' | *'$'?*) line='' ;; esac
		case $1:$line in
		passwd:*:*:*:*:*:*:*:* | shadow:*:*:*:*:*:*:*:*:*:*) numbers='?' ;;
		passwd:*:*:*:*:*:*:*) numbers=${rest%:*:*:*} last=${rest##*:} ;;
		shadow:*:*:*:*:*:*:*:*:*) numbers=${rest%:*:*:*:*} last='' ;;
		*) numbers='?' ;;
		esac
		case $numbers in
		*[!0-9:-]*) printf '?%s\n' $number ;;
		*) printf '%s:%s:%s:%s\n' "$name" $kind "$numbers" "$last" ;;
		esac
	done <"/etc/$1"
	end
}
