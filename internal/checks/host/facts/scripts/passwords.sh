# shellcheck shell=sh
# Prints a word for each password, so that no hash leaves the host.
classify_passwords() {
	for file in /etc/passwd /etc/shadow; do
		while IFS=: read -r name hash rest || [ "$name" ]; do
			case $hash in
			x) kind=shadowed ;;
			'') kind=empty ;;
			'!'* | '*'*) kind=locked ;;
			'$'?*'$'?* | ?????????????) kind='set' ;;
			*) kind=other ;;
			esac
			! [ "$rest" ] || printf '%s:%s\n' "$name" $kind
		done <"$file"
		end
	done
}
