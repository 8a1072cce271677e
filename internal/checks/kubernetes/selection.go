package kubernetes

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	operators "k8s.io/apimachinery/pkg/selection"

	api "github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/kubernetes"
)

const (
	// Beyond so many queries of a resource in one namespace, or in so many namespaces, one wider list takes their place.
	maxPerNamespace = 3
	maxNamespaces   = 10
	// maxSharedValues keeps the URL of a merged label selector short.
	maxSharedValues = 50
)

// selection is a query whose labels can also be tested here.
type selection struct {
	api.Query
	selector labels.Selector
}

func newSelection(resource api.Resource, namespace, name string, selector labels.Selector) selection {
	if selector == nil {
		selector = labels.Everything()
	}
	return selection{api.Query{Resource: resource, Namespace: namespace, Name: name, Labels: selector.String()}, selector}
}

func (s selection) selects(object *api.Object) bool {
	return (s.Namespace == "" || s.Namespace == object.Metadata.Namespace) && (s.Name == "" || s.Name == object.Metadata.Name) &&
		s.selector.Matches(labels.Set(object.Metadata.Labels))
}

// lister is a cache's List or Recall.
type lister func(context.Context, api.Query) ([]*api.Object, error)

// snapshot holds the answers of one attempt. It asks each query once.
type snapshot struct {
	list    lister
	began   time.Time
	mu      sync.Mutex
	answers map[api.Query]func() ([]*api.Object, error)
}

func newSnapshot(list lister) *snapshot {
	return &snapshot{list: list, began: time.Now(), answers: map[api.Query]func() ([]*api.Object, error){}}
}

func (s *snapshot) ask(ctx context.Context, q api.Query) ([]*api.Object, error) {
	s.mu.Lock()
	answer := s.answers[q]
	if answer == nil {
		answer = sync.OnceValues(func() ([]*api.Object, error) { return s.list(ctx, q) })
		s.answers[q] = answer
	}
	s.mu.Unlock()
	return answer()
}

// selected is all that a selection selects, or else an error.
type selected struct {
	objects []*api.Object
	err     error
}

// fetch answers many selections with few requests. Where RBAC refuses a wider list, it makes the narrower ones.
func (s *snapshot) fetch(ctx context.Context, selections []selection) map[api.Query]selected {
	distinct := map[api.Query]selection{}
	for _, one := range selections {
		distinct[one.Query] = one
	}
	var mu sync.Mutex
	var all sync.WaitGroup
	results := make(map[api.Query]selected, len(distinct))
	for own, candidates := range widen(distinct) {
		all.Go(func() {
			var result selected
			for _, q := range candidates {
				if result.objects, result.err = s.ask(ctx, q); !api.IsForbidden(result.err) {
					break
				}
			}
			objects, wanted := result.objects, distinct[own]
			result.objects = nil
			for _, object := range objects {
				if wanted.selects(object) {
					result.objects = append(result.objects, object)
				}
			}
			mu.Lock()
			defer mu.Unlock()
			results[own] = result
		})
	}
	all.Wait()
	return results
}

// widen returns, for each selection, the queries that can answer it, from the widest to its own.
func widen(selections map[api.Query]selection) map[api.Query][]api.Query {
	byResource := map[api.Resource]map[string][]selection{}
	for _, s := range selections {
		if byResource[s.Resource] == nil {
			byResource[s.Resource] = map[string][]selection{}
		}
		byResource[s.Resource][s.Namespace] = append(byResource[s.Resource][s.Namespace], s)
	}
	candidates := map[api.Query][]api.Query{}
	offer := func(q api.Query, to []selection) {
		for _, s := range to {
			candidates[s.Query] = append(candidates[s.Query], q)
		}
	}
	for resource, byNamespace := range byResource {
		if len(byNamespace) > maxNamespaces {
			all := slices.Concat(slices.Collect(maps.Values(byNamespace))...)
			offer(api.Query{Resource: resource, Labels: sharedLabel(all)}, all)
		}
		for namespace, group := range byNamespace {
			if len(group) > maxPerNamespace {
				offer(api.Query{Resource: resource, Namespace: namespace, Labels: sharedLabel(group)}, group)
			}
		}
	}
	for own := range selections {
		candidates[own] = append(candidates[own], own)
	}
	return candidates
}

// sharedLabel returns a selector that selects at least all that the selections do, or "" for everything.
func sharedLabel(selections []selection) string {
	values := map[string][]string{}
	for _, s := range selections {
		required, _ := s.selector.Requirements()
		seen := map[string]bool{}
		for _, requirement := range required {
			if value, exact := s.selector.RequiresExactMatch(requirement.Key()); exact && !seen[requirement.Key()] {
				seen[requirement.Key()] = true
				values[requirement.Key()] = append(values[requirement.Key()], value)
			}
		}
	}
	shared := labels.NewSelector()
	for key, all := range values {
		distinct := slices.Compact(slices.Sorted(slices.Values(all)))
		if requirement, err := labels.NewRequirement(key, operators.In, distinct); err == nil && len(all) == len(selections) &&
			len(distinct) <= maxSharedValues {
			shared = shared.Add(*requirement)
		}
	}
	return shared.String()
}
