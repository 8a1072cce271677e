package provider

import (
	"errors"
	"io/fs"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// inputErrors refuses at plan time the inputs that a run would refuse.
func inputErrors(check configured) diag.Diagnostics {
	if check.Inputs == nil {
		return nil
	}
	_, err := check.Inputs.Digest()
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	finding := verdict.Undecided(check.Inputs.Argument, err)
	return diag.Diagnostics{
		diag.NewAttributeErrorDiagnostic(path.Root(check.Inputs.Argument), "Invalid configuration",
			strings.TrimSpace(finding.Reason+". "+finding.Hint)),
	}
}
