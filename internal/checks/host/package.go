package host

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/checks/host/facts"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/checks/host/versions"
)

var checkPackageShape = nameRule(`(@[\w.~-]+/)?\w[\w.+~-]*(:[A-Za-z][A-Za-z0-9-]*)?`,
	"must be one package's name, with no wildcard, space or version")

func checkPackageName(name string) error {
	if _, architecture, _ := strings.Cut(strings.ToLower(name), ":"); architecture == "any" || architecture == "native" {
		return errors.New(`must have a real architecture, such as ":amd64", or none`)
	}
	return checkPackageShape(name)
}

func readPackageBlock(b *args.Block, q *facts.Query) factBlock {
	name := b.Word("name", "The package's own name. Virtual packages are not looked up. To name an architecture, write `libc6:i386` "+
		"for dpkg or `glibc.i686` for rpm; a package that is built for all architectures matches any.").Required().Check(checkPackageName)
	installed := b.Bool("installed", "Whether the package must be installed. A package that was removed but left its configuration files "+
		"counts as not installed. A half-installed package makes the check fail either way.").Default(true)
	version := args.Parse(b.Word("version", "An exact version, or comparisons such as `\">= 1.22, < 2\"`, in the package manager's own order. "+
		"If you leave out the epoch or the revision, it is ignored. If several versions are installed, one must match, "+
		"and none may be a version that `!=` rules out."), versions.ParseConstraint)
	var managers []string
	for _, manager := range facts.Managers {
		managers = append(managers, manager.Name)
	}
	managerName := b.Choice("manager", "The package manager to ask. Defaults to the system's own. "+
		"`pip` runs `python3 -m pip`, and `npm` lists global packages.", managers...)
	needPresence(installed, version)
	if manager, found := facts.ManagerNamed(managerName.Value); found {
		version.Check(func(c versions.Constraint) error { return c.Check(manager.Order) })
	}

	fact := q.Package(managerName.Value, name.Value)
	return factBlock{named("package", name.Value), steadyState(installed.Value, func(in judging) {
		p, known := learn(in, fact)
		if !known {
			return
		}
		state := facts.State{Yes: len(p.Versions) > 0 && p.Unfinished == "", No: len(p.Versions) == 0 && p.Unfinished == ""}
		state.Text = cmp.Or(p.Unfinished, "not installed")
		if state.Yes {
			state.Text = listed(p.Versions)
		} else if state.No {
			in.absent()
		}
		if in.state(state, installed.Value, "installed", "not installed") && version.Given() {
			judgeVersions(in.about("version"), version.Value, p.Order, p.Versions...)
		}
	})}
}

// judgeVersions holds if any of the versions fits, and none is ruled out by name.
func judgeVersions(in judging, want versions.Constraint, order versions.Order, all ...string) {
	var doubt error
	excluded := slices.ContainsFunc(all, func(version string) bool { return want.Excludes(order, version) })
	for _, version := range all {
		fits, err := want.Allows(order, version)
		if fits && !excluded {
			in.judge(true, "", "")
			return
		}
		doubt = cmp.Or(doubt, err)
	}
	if in.told(doubt) {
		in.judge(false, want.String(), listed(all))
	}
}
