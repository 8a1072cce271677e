#!/bin/sh
# Puts a build where Terraform and OpenTofu find it with no CLI configuration, or removes all such builds.
#
#	install.sh add PROGRAM SERIES
#	install.sh remove
set -eu

source=terraformprovidervalidate/validate
registries="registry.terraform.io registry.opentofu.org"

# Both CLIs search these. They search ~/.terraform.d too, but once that exists OpenTofu no longer
# reads the credentials that it keeps under XDG_CONFIG_HOME.
case $(go env GOHOSTOS) in
darwin) plugins="$HOME/Library/Application Support/io.terraform/plugins" ;;
windows) plugins="$APPDATA/terraform.d/plugins" ;;
*) plugins="${XDG_DATA_HOME:-$HOME/.local/share}/terraform/plugins" ;;
esac

# A lock file ties a version to a checksum, so each build gets a version of its own, and older ones
# stay for the projects that are locked to them. No release will have the time as its last number.
add() {
	program=$1
	platform=$(go env GOOS)_$(go env GOARCH)
	version=$2.$(date -u +%Y%m%d%H%M%S)
	newest=
	for newest in "$plugins/${registries%% *}/$source/$2".*; do :; done
	if cmp -s "$program" "$newest/$platform/$program"; then
		version=${newest##*/}
	fi
	for registry in $registries; do
		dir=$plugins/$registry/$source/$version/$platform
		mkdir -p "$dir"
		cmp -s "$program" "$dir/$program" || cp "$program" "$dir/"
	done
	cat <<-END
		Installed $source $version in $plugins
		In a new project, run "terraform init" or "tofu init".
		A project that has used an earlier build keeps it until you run "init -upgrade" there.
	END
}

remove() {
	for registry in $registries; do
		rm -rf "${plugins:?}/$registry/$source"
	done
	cat <<-END
		Removed every build of $source from $plugins
		Run "init -upgrade" in the projects that used one, once the provider can be had again.
	END
}

"$@"
