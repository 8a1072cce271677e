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
		} else if !slices.Contains(names, path.Base(word)) {
			t.perhapsScripts[path.Base(word)] = append(t.perhapsScripts[path.Base(word)], p)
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
	shellName = regexp.MustCompile(`^((r?ba|da|a|k|mk|lk|z|ya|po|c|tc|bsd-c|fi)?sh|ksh93)$`)
	// A shell's options take no value, but for o and O.
	shellOptions = regexp.MustCompile(`^([-+][A-NP-Za-np-z]+|--(norc|noprofile|login|posix|verbose))$`)
	shellSetting = regexp.MustCompile(`^[-+][A-Za-z]*[oO]$`)
	// What follows -c is code, and what that starts is a process of its own.
	codeOption = regexp.MustCompile(`^-[A-Za-z]*c[a-z]*$`)

	pythonName    = regexp.MustCompile(`^(python|pypy)[0-9.]*$`)
	pythonOptions = regexp.MustCompile(`^-[bBdEiIOPqsSuvx]*m?$`)
	pythonSetting = regexp.MustCompile(`^-[WX]$`)
	pythonCode    = regexp.MustCompile(`^-[bBdEiIOPqsSuvx]*c$`)

	otherInterpreter = regexp.MustCompile(`^((perl|ruby|php|lua|tclsh)[0-9.]*|node(js)?)$`)
	// These are followed by no value, whichever interpreter has them.
	plainOption = regexp.MustCompile(`^(-[wT]+|--|--[\w-]+=.*)$`)

	// These are often given the path of a script or a program, and do not themselves run it.
	noInterpreter = regexp.MustCompile(`^(vi|vim|vim\.\w+|nvim|nano|less|more|tail|cat|tee|grep|sudo|su|runuser|timeout|flock|tini|dumb-init)$`)
)

// script returns the argument that is an interpreter's script or, if that is not certain,
// all that could be. The kernel names a process after its script only if that was itself
// executed, and not through env.
func (p *Process) script() (words []string, sure bool) {
	argv := p.argv
	if len(argv) > 1 && path.Base(argv[0]) == "busybox" {
		argv = argv[1:]
	}
	if len(argv) < 2 {
		return nil, false
	}
	is := func(name *regexp.Regexp) bool {
		return name.MatchString(p.name) || name.MatchString(path.Base(argv[0]))
	}
	switch {
	case is(shellName):
		return scriptAfter(argv[1:], shellOptions, shellSetting, codeOption)
	case is(pythonName):
		return scriptAfter(argv[1:], pythonOptions, pythonSetting, pythonCode)
	case is(otherInterpreter):
		return scriptAfter(argv[1:], plainOption, nil, nil)
	case is(noInterpreter):
		return nil, false
	}
	// Any other program may be an interpreter too, as in "deno run app.ts".
	return slices.DeleteFunc(operands(argv[1:], 2), func(word string) bool { return !strings.ContainsAny(word, "/.") }), false
}

// scriptAfter passes over the options that take no value and those that take one.
func scriptAfter(arguments []string, plain, valued, code *regexp.Regexp) (words []string, sure bool) {
	for i := 0; i < len(arguments); i++ {
		switch word := arguments[i]; {
		case code != nil && code.MatchString(word):
			return nil, false
		case valued != nil && valued.MatchString(word):
			i++
		case word == "-", word == "-s" && plain == shellOptions: // The script is standard input.
			return operands(arguments[i:], 1), false
		case plain.MatchString(word), plainOption.MatchString(word):
		case strings.HasPrefix(word, "-"):
			return operands(arguments[i:], 1), false
		default:
			return []string{word}, true
		}
	}
	return nil, false
}

// operands returns the words that are no options, until count of them cannot be an option's value either.
func operands(arguments []string, count int) (words []string) {
	afterOption := false
	for _, word := range arguments {
		if count == 0 {
			break
		}
		isOption := strings.HasPrefix(word, "-")
		if !isOption {
			words = append(words, word)
		}
		if !isOption && !afterOption {
			count--
		}
		afterOption = isOption
	}
	return words
}
