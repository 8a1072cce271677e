package host

import (
	"testing"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

func TestAPanicCostsOneBlock(t *testing.T) {
	t.Parallel()
	attempts := runAll([]bool{true, false}, 2, func(panics bool) verdict.Attempt {
		if panics {
			panic("a malformed answer")
		}
		return verdict.Attempt{Findings: []verdict.Finding{verdict.Judge("block", true, "", "")}}
	})
	if attempts[0].Passed() || !attempts[0].Findings[0].Blocks() || !attempts[1].Passed() {
		t.Errorf("got %+v", attempts)
	}
}
