package kubeserver

import (
	"maps"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/yaml"
)

type change struct {
	event  string
	object *unstructured.Unstructured
}

func key(object *unstructured.Unstructured) string {
	return path.Join(object.GetKind(), object.GetNamespace(), object.GetName(), object.GetAPIVersion())
}

func (s *Server) parse(document string) (parsed fields) {
	s.t.Helper()
	if err := yaml.Unmarshal([]byte(document), &parsed); err != nil {
		s.t.Fatalf("%v in %s", err, document)
	}
	return parsed
}

// Put adds or replaces objects, and from then on serves their kinds.
func (s *Server) Put(documents ...string) {
	s.t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, document := range documents {
		object := &unstructured.Unstructured{Object: s.parse(document)}
		if object.GetUID() == "" {
			object.SetUID(types.UID(key(object)))
		}
		if !slices.ContainsFunc(s.resources, func(r resource) bool { return r.serves(object) }) {
			namespaced, hasStatus := object.GetNamespace() != "", object.Object["status"] != nil
			s.resources = append(s.resources, resource{object.GetAPIVersion(), object.GetKind(), namespaced, hasStatus})
		}
		s.record("ADDED", object)
	}
}

// Patch applies a JSON merge patch, which may be written as YAML, to the first object whose
// "Kind/namespace/name" begins with prefix.
func (s *Server) Patch(prefix, patch string) {
	s.t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	object := s.find(prefix).DeepCopy()
	merge(object.Object, s.parse(patch))
	s.record("MODIFIED", object)
}

func (s *Server) find(prefix string) *unstructured.Unstructured {
	s.t.Helper()
	for _, name := range slices.Sorted(maps.Keys(s.objects)) {
		if strings.HasPrefix(name, prefix) {
			return s.objects[name]
		}
	}
	s.t.Fatalf("there is no object %s", prefix)
	return nil
}

func (s *Server) record(event string, object *unstructured.Unstructured) {
	s.objects[key(object)] = object
	s.history = append(s.history, change{event, object})
	close(s.changed)
	s.changed = make(chan struct{})
}

func merge(into, patch fields) {
	for name, value := range patch {
		inner, isObject := value.(fields)
		old, wasObject := into[name].(fields)
		switch {
		case value == nil:
			delete(into, name)
		case isObject && wasObject:
			merge(old, inner)
		default:
			into[name] = value
		}
	}
}

func (s *Server) selected(q query) (items []fields, version int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, name := range slices.Sorted(maps.Keys(s.objects)) {
		if q.selects(s.objects[name]) {
			items = append(items, s.objects[name].Object)
		}
	}
	return items, len(s.history)
}
