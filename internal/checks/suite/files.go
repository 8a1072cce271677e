package suite

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args/usertext"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/checks/suite/bundle"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/ssh"
)

// neverSent are files that hold secrets, or that change while the tests do not.
var neverSent = []string{
	".git", ".terraform", ".terragrunt-cache", "*.tfstate", "*.tfstate.*", "*.tfvars", "*.tfvars.json", "tfplan", "*.tfplan",
	"__pycache__", ".pytest_cache",
}

// suiteFiles says which files make up a suite.
type suiteFiles struct {
	known     bool
	directory string
	exclude   []string
	reports   reportPattern
	reportDir func() (string, error)
	logins    func() []ssh.Hop // Whose keys are never sent.
}

func readSuiteFiles(s engine.Config, reports reportPattern, logins func() []ssh.Hop) suiteFiles {
	directory := s.Word("directory", fmt.Sprintf("The directory of tests on the machine that runs Terraform, of %d MiB at most. "+
		"When its files change, the check runs again. Symbolic links must point inside it. "+
		"The private keys that the check logs in with are never sent, and neither are `%s`.",
		bundle.MaxBytes>>20, strings.Join(neverSent, "`, `"))).Required()
	exclude := args.ParseEach(s.List("exclude", "More files and directories to leave out, as patterns with `*`, `?` and `**`. "+
		"They work as in `.gitignore`: `*.log` matches at any depth, and `spec/fixtures` only directly under `directory`."), parseExclusion)
	return suiteFiles{
		known: directory.Given() && exclude.Known(), directory: directory.Value, exclude: exclude.Value,
		reports: reports, reportDir: s.Defaults.ReportDir, logins: logins,
	}
}

func parseExclusion(text string) (string, error) {
	pattern := strings.TrimRight(strings.TrimSpace(text), "/")
	if !strings.Contains(pattern, "/") {
		pattern = "**/" + pattern
	}
	switch pattern = path.Clean(strings.TrimPrefix(pattern, "/")); {
	case strings.Trim(text, "./ \t\r\n") == "" || !fs.ValidPath(pattern):
		return "", errors.New("must name something inside directory")
	case strings.HasPrefix(strings.TrimSpace(text), "!"):
		return "", errors.New("starts with !, but nothing can be brought back once it is left out")
	case !doublestar.ValidatePattern(pattern):
		return "", errors.New("is not a valid pattern")
	}
	return pattern, nil
}

func (f suiteFiles) digest() (string, error) {
	if !f.known {
		return "", fs.ErrNotExist
	}
	listed, err := f.list()
	if err != nil {
		return "", fmt.Errorf("directory %w", err)
	}
	digest, err := listed.Digest()
	if err != nil {
		return "", fmt.Errorf("directory %w", err)
	}
	return digest, nil
}

// list returns an error that continues the directory's name.
func (f suiteFiles) list() (*bundle.Bundle, error) {
	directory, err := usertext.AbsolutePath(f.directory)
	if err != nil {
		return nil, fmt.Errorf("cannot be found: %w", err)
	}
	var keys []string
	for _, login := range f.logins() {
		keys = append(keys, login.Credentials.PrivateKeys()...)
	}
	reportDir, _ := f.reportDir()
	ownReports, _ := os.Stat(reportDir) // Nil is the same as no file.
	return bundle.List(directory, func(dir, name string, info fs.FileInfo) bool {
		return matchesAny(neverSent, info.Name()) || matchesAny(f.exclude, name) || os.SameFile(info, ownReports) ||
			!info.IsDir() && f.reports.matches(name) || info.Mode().IsRegular() && holdsKey(keys, filepath.Join(dir, name), info.Size())
	})
}

func matchesAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return doublestar.MatchUnvalidated(pattern, name) })
}

// holdsKey reports whether a file is one of the private keys, however an editor has saved it.
func holdsKey(keys []string, file string, size int64) bool {
	if !slices.ContainsFunc(keys, func(key string) bool { return int(size) >= len(key)-1 && int(size) < 2*len(key) }) {
		return false
	}
	content, _ := os.ReadFile(file) // One that cannot be read cannot be sent either.
	text := usertext.TidyPEM(string(content))
	return slices.ContainsFunc(keys, func(key string) bool { return strings.Contains(text, key) })
}
