package host

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/checks/host/facts"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/match"
)

func parseWarningPattern(source string) (*regexp.Regexp, error) {
	if strings.TrimSpace(source) == "" {
		return nil, errors.New(`is empty. To accept every warning, write "."`)
	}
	return match.CompilePattern(strings.TrimRight(source, "\r\n"))
}

func judgeCloudInit(in judging, got facts.CloudInit, wantDone bool, accepted []*regexp.Regexp) {
	const hint = "Run cloud-init status --long on the host for the full text, and see /var/log/cloud-init-output.log."
	warnings := slices.DeleteFunc(slices.Clone(got.Warnings), func(warning string) bool {
		return slices.ContainsFunc(accepted, func(pattern *regexp.Regexp) bool { return pattern.MatchString(warning) })
	})
	// Waiting mends nothing, and after a reboot cloud-init would no longer show what went wrong.
	in.attempt.Final = wantDone && got.Finished && len(got.Errors)+len(warnings) > 0
	switch {
	case !wantDone:
		in.judge(!got.Finished, "not finished", "finished")
	case !got.Finished:
		in.judge(false, "finished", "not finished, or not in use")
	case len(got.Errors) > 0:
		in.advise(false, "finished", "finished with errors"+cloudInitCauses(got.Errors), hint)
	default:
		in.advise(len(warnings) == 0, "finished", "finished with warnings"+cloudInitCauses(warnings),
			hint+" If a warning is harmless, match it in cloud_init_accepted_warnings.")
	}
}

// cloudInitCauses quotes nothing, since cloud-init's messages may quote the user data.
func cloudInitCauses(messages []string) string {
	var causes []string
	for _, message := range messages {
		var cause string
		switch {
		case strings.Contains(message, "Failed loading yaml blob"), strings.Contains(message, "failure parsing userdata"):
			cause = "the user data is not valid YAML"
		case strings.Contains(message, "Unhandled non-multipart"), strings.Contains(message, "Unhandled unknown content-type"):
			cause = "the user data begins with neither #cloud-config nor #!"
		case strings.Contains(strings.ToLower(message), "schema validation"), strings.Contains(message, "Invalid cloud-config"):
			cause = "the cloud-config does not fit its schema"
		}
		if module := failedModule.FindStringSubmatch(message); module != nil {
			cause = cmp.Or(cause, "the module "+module[1]+" failed")
		}
		if cause != "" && !slices.Contains(causes, cause) {
			causes = append(causes, cause)
		}
	}
	if causes == nil {
		return ""
	}
	return ": " + strings.Join(causes, "; ")
}

// failedModule matches "('scripts_user', RuntimeError(...))".
var failedModule = regexp.MustCompile(`^\('([a-z_-]{1,40})', `)
