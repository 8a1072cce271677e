package kubernetes

import (
	"context"
	"fmt"

	api "github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/kubernetes"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

const unusedNamespace = "validate-no-such-namespace"

var errNoNamespace = verdict.Advise("the namespace does not exist",
	`Check namespace. To wait until a namespace is gone, use kind = "Namespace" with exists = false.`)

func namespaceOf(s selection) selection { return newSelection(api.Namespaces, "", s.Namespace, nil) }

func (e *examination) findNamespace(s selection) error {
	found := e.related[namespaceOf(s).Query]
	if s.Namespace != "" && found.err == nil && len(found.objects) == 0 {
		return errNoNamespace
	}
	return found.err
}

// proveNamespace returns nil if a selection that selects nothing has a real namespace. The API
// server answers for a mistyped one with an empty list.
func (e *examination) proveNamespace(ctx context.Context, s selection) error {
	err := e.findNamespace(s)
	if !api.IsForbidden(err) {
		return err
	}
	// A right that holds here, but not in a namespace that nobody has made, was granted in this very one.
	elsewhere := s.Query
	elsewhere.Namespace = unusedNamespace
	if _, err := e.snapshot.ask(ctx, elsewhere); api.IsForbidden(err) {
		return nil
	}
	return &verdict.Advice{
		Err:  fmt.Errorf("nothing is selected, but the namespace is not shown to exist: %w", err),
		Hint: "To prove that something is absent, the check's user must be able to get the namespace.",
	}
}
