package facts

import (
	_ "embed"
	"errors"
	"slices"
	"strings"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/checks/host/versions"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// Package is what a package manager has under one name.
type Package struct {
	Versions []string // Those that are installed. There may be several, as of kernels or gems.
	// Unfinished is the state of a package that is neither installed nor absent.
	Unfinished string
	Order      versions.Order
}

// Manager is a package manager.
type Manager struct {
	Name  string
	Order versions.Order

	// list reads the output of the manager's shell function.
	list func(record) (inventory, error)
	// fold gives the form in which the manager compares names.
	fold func(string) string
}

// inventory holds packages by their folded names.
type inventory map[string]Package

func (i inventory) add(version string, names ...string) {
	for _, name := range names {
		p := i[name]
		p.Versions = append(p.Versions, version)
		i[name] = p
	}
}

func asItIs(name string) string { return name }

// Managers lists the package managers that can be asked.
var Managers = []Manager{
	{"dpkg", versions.Dpkg, listDpkg, strings.ToLower},
	{"rpm", versions.RPM, listRPM, asItIs},
	{"apk", versions.APK, listAPK, asItIs},
	{"pacman", versions.Pacman, listPacman, asItIs},
	{"pip", versions.Pip, listPip, foldPip},
	{"npm", versions.NPM, listNPM, asItIs},
	{"gem", versions.Gem, listGems, asItIs},
}

// ManagerNamed returns one of Managers.
func ManagerNamed(name string) (Manager, bool) {
	i := slices.IndexFunc(Managers, func(m Manager) bool { return m.Name == name })
	if i < 0 {
		return Manager{}, false
	}
	return Managers[i], true
}

// Package asks one of Managers or, for "", the system's own. The name must hold
// no wildcard or white space.
func (q *Query) Package(manager, name string) Fact[Package] {
	return packageTopic.ask(q, manager, name)
}

var errNoManager = verdict.Advise("the system has no database of dpkg, rpm, apk or pacman", "Set manager, or use a command block.")

//go:embed scripts/packages.sh
var packagesScript string

// The system's manager is the one that lists itself: Debian may have the rpm
// program, and Fedora dpkg. Without a database, dpkg-query says that nothing is
// installed, and rpm makes one.
var packageTopic = topic[Package]{
	source: source{function: "list_packages", code: packagesScript, arguments: func(manager string, names []string) []string {
		arguments := []string{manager}
		for _, name := range names {
			// dpkg-query wants lower case, and fails altogether at an architecture that it cannot parse.
			plain, _, _ := strings.Cut(name, ":")
			withoutRPM, _ := cutRPMArchitecture(plain)
			arguments = append(arguments, slices.Compact([]string{plain, strings.ToLower(plain), withoutRPM})...)
		}
		return arguments
	}},
	read: func(r reply) ([]answer[Package], error) {
		manager, found := ManagerNamed(r.next().text)
		if !found {
			return nil, errNoManager
		}
		installed, err := manager.list(r.next())
		return each(r.keys, func(name string) (Package, error) { return manager.find(installed, name) }), err
	},
}

var (
	dpkgArchitectures = strings.Fields("all amd64 arm64 armel armhf i386 loong64 mips64el mipsel ppc64 ppc64el riscv64 s390x x32")
	rpmArchitectures  = strings.Fields("noarch x86_64 x86_64_v2 aarch64 armv7hl i386 i586 i686 loongarch64 ppc64 ppc64le riscv64 s390x")
)

func cutRPMArchitecture(name string) (plain string, found bool) {
	if dot := strings.LastIndexByte(name, '.'); dot > 0 && slices.Contains(rpmArchitectures, name[dot+1:]) {
		return name[:dot], true
	}
	return name, false
}

// find counts a package for all architectures as one for each. A name whose architecture is
// written in another manager's way would never be found, and so proves nothing.
func (m Manager) find(installed inventory, name string) (Package, error) {
	name = m.fold(name)
	p, found := installed[name]
	plain, architecture, dpkgStyle := strings.Cut(name, ":")
	withoutRPM, rpmStyle := cutRPMArchitecture(name)
	_, foundWithoutRPM := installed[withoutRPM]
	switch {
	case found:
	case dpkgStyle && m.Name != "dpkg":
		return p, errors.New(m.Name + " does not take an architecture after a colon")
	case dpkgStyle && !slices.Contains(dpkgArchitectures, architecture):
		return p, verdict.Advise(architecture+" is not one of dpkg's usual architectures", "Write it as dpkg --print-architecture does.")
	case dpkgStyle:
		p = installed[plain+":all"]
	case rpmStyle && m.Name == "rpm":
		p = installed[withoutRPM+".noarch"]
	case rpmStyle && foundWithoutRPM:
		return p, errors.New(m.Name + " does not take an architecture after a dot")
	}
	p.Order, p.Versions = m.Order, slices.Compact(slices.Sorted(slices.Values(p.Versions)))
	return p, nil
}

func listDpkg(output record) (inventory, error) {
	const someNotFound = 1
	if output.status != 0 && (output.status != someNotFound || !strings.Contains(output.text, "dpkg-query: no packages found")) {
		return nil, output.failure("dpkg-query")
	}
	installed := inventory{}
	for _, line := range output.lines() {
		fields := strings.Split(line, "\t")
		if len(fields) != 4 {
			continue // A warning, or a name that was not found.
		}
		names := []string{fields[0], fields[0] + ":" + fields[1]}
		// Of what is wished, a flag and the state, the first has no part: "hold ok installed".
		_, state, _ := strings.Cut(fields[3], " ")
		switch state = strings.TrimPrefix(state, "ok "); state {
		case "installed", "triggers-pending":
			installed.add(fields[2], names...)
		case "not-installed", "config-files":
		default:
			for _, name := range names {
				installed[name] = Package{Versions: installed[name].Versions, Unfinished: state}
			}
		}
	}
	return installed, nil
}

// lastRPM shows that rpm got to the end, since its status only counts the names
// that it did not find.
const lastRPM = "validate-end-of-list"

// listRPM looks at names itself: rpm takes "a-1" for version 1 of a, too.
func listRPM(output record) (inventory, error) {
	if !strings.Contains(output.text, "package "+lastRPM+" is not installed\n") {
		return nil, output.failure("rpm")
	}
	installed := inventory{}
	for _, line := range output.lines() {
		switch fields := strings.Split(line, "\t"); {
		case len(fields) == 3:
			installed.add(fields[2], fields[0], fields[0]+"."+fields[1])
		case strings.HasPrefix(line, "warning: "), strings.HasPrefix(line, "package ") && strings.HasSuffix(line, " is not installed"):
		default: // With a database that it cannot open, rpm goes on to say that nothing is installed.
			return nil, record{line, output.status}.failure("rpm")
		}
	}
	return installed, nil
}

func listAPK(output record) (inventory, error) {
	if output.status != 0 {
		return nil, output.failure("grep")
	}
	installed, name := inventory{}, ""
	for _, line := range output.lines() {
		switch field, value, _ := strings.Cut(line, ":"); {
		case field == "P" && name == "":
			name = value
		case field == "V" && name != "":
			installed.add(value, name)
			name = ""
		default:
			return nil, unexpected("apk's database", line)
		}
	}
	return installed, nil
}

func listPacman(output record) (inventory, error) {
	installed := inventory{}
	for _, line := range output.lines() {
		if fields := strings.Fields(line); len(fields) == 2 {
			installed.add(fields[1], fields[0])
		} else if output.status == 0 && !strings.HasPrefix(line, "warning: ") {
			return nil, unexpected("pacman", line)
		}
	}
	return installed, output.check("pacman")
}
