package command

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args/usertext"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/checks/command/shellscript"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/match"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/shell"
)

// The values of the argument shell.
const (
	posixShell = "sh"
	powerShell = "powershell"
)

// Read reads a command, and what is wanted of it.
func Read(b *args.Block) Check {
	check, _ := readWithShell(b)
	return check
}

func readWithShell(b *args.Block) (Check, args.Arg[string]) {
	text := readText(b, "The command or script. By default `/bin/sh -e` runs it, and any failure that it does not handle with `if`, "+
		"`while` or `||` fails the check, also before `|` or `&&`, after `!` and inside `$(...)`. "+
		"The guide \"How scripts are judged\" has the rules.")
	language := b.Choice("shell", "The language of `command`. `powershell` uses Windows PowerShell, or `pwsh` where that is missing. "+
		"It has not yet run on Windows: see the guide \"Windows\".", posixShell, powerShell).Default(posixShell)
	interpreter := args.ParseEach(b.Strings("interpreter", "Another program to run `command`, with its arguments, such as "+
		"`[\"python3\", \"-c\"]` or `[\"bash\", \"-e\", \"-o\", \"pipefail\", \"-c\"]`. `command` is added as the last argument. "+
		"It then runs exactly as written, and only its exit code and output are judged."), AsArgument)
	dir := b.String("working_dir", "The directory to run in. Defaults to the user's home directory, "+
		"or to Terraform's working directory with `local`.")
	lowestCode, highestCode := 0, 255
	if language.Value == powerShell || !language.Known() {
		lowestCode, highestCode = math.MinInt32, math.MaxInt32
	}
	check := Check{
		command: shell.Command{
			Env:   ReadEnvironment(b),
			Dir:   args.Parse(dir, AsArgument).Value,
			Stdin: b.Text("stdin", "The text that the command reads on standard input. By default it is empty.").Value,
		},
		exitCodes: b.Ints("exit_codes", "The exit codes that pass.", lowestCode, highestCode).Default([]int{0}).Value,
		stdout:    args.One(b, "stdout", "Assertions on standard output.", match.Read).Value,
		stderr:    args.One(b, "stderr", "Assertions on standard error.", match.Read).Value,
	}
	switch {
	case !language.Known():
	case language.Value == powerShell:
		args.Forbid(`with shell = "powershell"`, interpreter)
		check.language = powerShellScript{text: text.Value, outputIsJudged: !check.stdout.Empty()}
	case interpreter.Absent():
		check.language = posix{script: parseScript(b, text), mayChooseShell: true}
	case interpreter.Given():
		checkInterpreter(interpreter, text)
		check.language = posix{argv: append(interpreter.Value, args.Parse(text, AsArgument).Value)}
	}
	return check, language
}

// ReadScript reads the command argument, for [Script].
func ReadScript(b *args.Block, doc string) (string, *shellscript.Script) {
	text := readText(b, doc)
	return text.Value, parseScript(b, text)
}

func readText(b *args.Block, doc string) args.Arg[string] {
	text := b.String("command", doc).Required().Check(args.HasNoNUL)
	// A file saved on Windows has CRLF and perhaps a byte order mark, which a shell takes as text.
	text.Value = strings.ReplaceAll(strings.TrimPrefix(text.Value, "\uFEFF"), "\r\n", "\n")
	return text
}

func parseScript(b *args.Block, text args.Arg[string]) *shellscript.Script {
	return args.Parse(args.Parse(text, AsArgument), func(text string) (*shellscript.Script, error) {
		script, err := shellscript.New(text)
		if fault, ok := errors.AsType[*shellscript.SyntaxError](err); ok && !b.Sensitive() {
			return nil, fmt.Errorf("%w: %s", fault, fault.Detail)
		}
		if err == nil && len(script.Text) > maxArgument {
			return nil, errors.New("is too long: with what the provider adds to each line, it is over the 128 KiB that a shell can be given. " +
				"Split it among several checks")
		}
		return script, err
	}).Value
}

// shellOptions returns what follows a shell's name, as in ["env", "bash", "-c"].
func shellOptions(argv []string) (options []string, isShell bool) {
	i := slices.IndexFunc(argv, func(word string) bool {
		return slices.Contains([]string{"sh", "bash", "dash", "ash", "zsh", "ksh", "mksh"}, path.Base(word))
	})
	return argv[i+1:], i >= 0
}

var (
	errexitOption = regexp.MustCompile(`^(-[A-Za-z]*e[A-Za-z]*|errexit)$`)
	setsErrexit   = regexp.MustCompile(`\bset( +-[A-Za-z]+( +[a-z]+)?)* +-([A-Za-z]*e|[A-Za-z]*o +errexit)`)
)

func checkInterpreter(interpreter args.Arg[[]string], text args.Arg[string]) {
	switch options, isShell := shellOptions(interpreter.Value); {
	case !isShell:
	case len(options) == 0: // It would take the command as the name of a file.
		interpreter.Reject(`needs the option that takes a command, as in ["bash", "-e", "-c"].`)
	case text.Given() && !slices.ContainsFunc(options, errexitOption.MatchString) && !setsErrexit.MatchString(text.Value):
		interpreter.Warn(`is a shell without -e, so only the last line of command can fail the check. ` +
			`Use ["bash", "-e", "-o", "pipefail", "-c"], or leave interpreter unset.`)
	}
}

// maxArgument is the most that Linux passes to a program as one argument or
// environment variable.
const maxArgument = 128<<10 - 1

// AsArgument refuses a text that a program cannot be given.
func AsArgument(text string) (string, error) {
	if len(text) > maxArgument {
		return "", errors.New("is over the 128 KiB that a program can be given. Send long text as stdin")
	}
	return text, args.HasNoNUL(text)
}

// ReadEnvironment reads environment and secret_environment as one.
func ReadEnvironment(b *args.Block) map[string]string {
	plain := b.Map("environment", "Environment variables for the command. They are stored in state, so put secrets in `secret_environment`. "+
		"A value whose name suggests a credential, such as `API_TOKEN`, is masked in messages.")
	for name, value := range plain.Value {
		if usertext.SuggestsCredential(name) && usertext.WorthMasking(value) {
			b.Conceal(value)
			plain.WarnOfCredential(name, "secret_environment")
		}
	}
	secret := args.Secret(b.Map("secret_environment", "Environment variables whose values are secret. "+
		"They are sent on the shell's standard input, and never appear on a command line or in a file."))
	all := map[string]string{}
	for _, variables := range []args.Arg[map[string]string]{plain, secret} {
		args.CheckEntries(variables, func(name, value string) error {
			if !usertext.VariableName.MatchString(name) {
				return fmt.Errorf("has the key %q, but a variable's name is letters, digits and underscores, and starts with no digit", name)
			}
			if _, repeated := all[name]; repeated {
				return fmt.Errorf("has the key %q, which environment has too", name)
			}
			_, err := AsArgument(name + "=" + value)
			return err
		})
		maps.Copy(all, variables.Value)
	}
	return all
}
