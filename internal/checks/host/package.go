package host

import (
	"cmp"
	"errors"
	"strings"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/checks/host/facts"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/checks/host/versions"
)

var checkPackageShape = nameRule(`(@[\w.~-]+/)?\w[\w.+~-]*(:[A-Za-z][A-Za-z0-9-]*)?`, "must be one package's name, with no wildcard, space or version")

func checkPackageName(name string) error {
	if _, architecture, _ := strings.Cut(strings.ToLower(name), ":"); architecture == "any" || architecture == "native" {
		return errors.New(`must have a real architecture, such as ":amd64", or none`)
	}
	return checkPackageShape(name)
}

func readPackageBlock(b *args.Block, q *facts.Query) factBlock {
	name := b.Word("name", "The package's own name, not one that it provides. It may have an architecture: `libc6:i386` for dpkg, `glibc.i686` for rpm.").Required().Check(checkPackageName)
	installed := b.Bool("installed", "Whether it must be installed. One that was removed with its configuration kept is not, and one that is half installed satisfies neither value.").Default(true)
	version := args.Parse(b.Word("version", "A version, or comparisons such as `\">= 1.22, < 2\"`, in the package manager's own order. "+
		"An epoch or revision that is left out here is ignored. Of several installed versions, one must fit."), versions.ParseConstraint)
	var managers []string
	for _, manager := range facts.Managers {
		managers = append(managers, manager.Name)
	}
	managerName := b.Choice("manager", "Whom to ask. Defaults to the system's own. `pip` is that of `python3`, and `npm` is asked for global packages.", managers...)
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
		state := facts.State{Yes: len(p.Versions) > 0 && p.Unfinished == "", No: len(p.Versions) == 0 && p.Unfinished == "", Text: cmp.Or(p.Unfinished, "not installed")}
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

// judgeVersions holds if any of the versions fits.
func judgeVersions(in judging, want versions.Constraint, order versions.Order, all ...string) {
	var doubt error
	for _, version := range all {
		fits, err := want.Allows(order, version)
		if fits {
			in.judge(true, "", "")
			return
		}
		doubt = cmp.Or(doubt, err)
	}
	if in.told(doubt) {
		in.judge(false, want.String(), listed(all))
	}
}
