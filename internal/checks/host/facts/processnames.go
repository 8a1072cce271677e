package facts

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// add files a process under each name that it goes by: the kernel's, that by which
// it was started, and that of the script that it interprets.
func (t processTable) add(p Process) {
	name := p.name
	if len(name) == maxKernelName {
		name = p.wholeName()
	}
	if name == "" {
		name, t.cutNames[p.name] = p.name, true
	}
	script, sure := p.script()
	names := []string{name, p.startedAs()}
	for _, word := range script {
		if sure {
			names = append(names, path.Base(word))
		} else {
			t.perhapsScripts[path.Base(word)] = true
		}
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		t.byName[name] = append(t.byName[name], p)
	}
}

// wholeName looks for a name that the kernel cut short: in the program's path,
// in a title, or after an interpreter and its option.
func (p *Process) wholeName() string {
	for _, word := range p.argv[:min(len(p.argv), 3)] {
		first, _, _ := strings.Cut(word, " ")
		for _, name := range []string{strings.TrimSuffix(path.Base(first), ":"), path.Base(word)} {
			if strings.HasPrefix(name, p.name) {
				return name
			}
		}
	}
	return ""
}

// startedAs returns the name in the first argument. With a space that is a title,
// such as "gunicorn: master [app]", which begins with the name and may end in any path.
func (p *Process) startedAs() string {
	if len(p.argv) == 0 {
		return ""
	}
	first, _, isTitle := strings.Cut(p.argv[0], " ")
	switch {
	case !isTitle:
		return path.Base(first)
	case strings.Contains(first, "/"): // Or a path with a space.
		return ""
	}
	return strings.TrimSuffix(first, ":")
}

var (
	interpreter = regexp.MustCompile(`^((ba|da|a|k|z)?sh|(python|perl|ruby|php|lua)[0-9.]*|node(js)?)$`)
	// These are followed by no value, whichever interpreter has them.
	plainOption = regexp.MustCompile(`^(-[uwxBT]+|--|--[\w-]+=.*)$`)
	// What follows these is code, and what that starts is a process of its own.
	codeOption = regexp.MustCompile(`^-[a-z]*c$`)
)

// script returns the argument that is an interpreter's script or, after an option
// that may take a value, all that could be. The kernel names a process after its
// script only if that was itself executed, and not through env.
func (p *Process) script() (words []string, sure bool) {
	if len(p.argv) == 0 || !interpreter.MatchString(p.name) {
		return nil, false
	}
	sure = true
	for i, word := range p.argv[1:] {
		switch {
		case codeOption.MatchString(word):
			return words, false
		case strings.HasPrefix(word, "-"):
			sure = sure && plainOption.MatchString(word)
		case sure:
			return []string{word}, true
		default:
			// A word that follows no option is no option's value, so the script is not after it.
			if words = append(words, word); !strings.HasPrefix(p.argv[i], "-") {
				return words, false
			}
		}
	}
	return words, false
}
