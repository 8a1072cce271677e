package kubeserver

import (
	"errors"
	"net/http"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	selectors "k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
)

type resource struct {
	apiVersion, kind      string
	namespaced, hasStatus bool
}

func builtInResources() []resource {
	return []resource{
		{"v1", "ConfigMap", true, false},
		{"v1", "Event", true, false},
		{"v1", "Pod", true, true},
		{"v1", "Secret", true, false},
		{"v1", "Service", true, true},
		{"apps/v1", "Deployment", true, true},
		{"discovery.k8s.io/v1", "EndpointSlice", true, false},
	}
}

func (r resource) plural() string { return strings.ToLower(r.kind) + "s" }

func (r resource) root() string {
	if r.apiVersion == "v1" {
		return "/api/v1"
	}
	return "/apis/" + r.apiVersion
}

func (r resource) serves(object *unstructured.Unstructured) bool {
	return r.kind == object.GetKind() && r.apiVersion == object.GetAPIVersion()
}

// serveDiscovery answers in the form of servers before 1.27. The lab's real cluster has the aggregated one.
func serveDiscovery(w http.ResponseWriter, r *http.Request, resources []resource) bool {
	var groups, served []fields
	var seen []string
	for _, resource := range resources {
		if group, version := path.Split(resource.apiVersion); group != "" && !slices.Contains(seen, resource.apiVersion) {
			seen = append(seen, resource.apiVersion)
			groups = append(groups, fields{"name": path.Clean(group), "versions": []fields{{"version": version}}})
		}
		if r.URL.Path == resource.root() {
			served = append(served, fields{"name": resource.plural(), "kind": resource.kind, "namespaced": resource.namespaced})
			if resource.hasStatus {
				served = append(served, fields{"name": resource.plural() + "/status", "kind": resource.kind})
			}
		}
	}
	switch {
	case r.URL.Path == "/api":
		reply(w, fields{"kind": "APIVersions", "versions": []string{"v1"}})
	case r.URL.Path == "/apis":
		reply(w, fields{"kind": "APIGroupList", "groups": groups})
	case served != nil:
		reply(w, fields{"kind": "APIResourceList", "resources": served})
	default:
		return false
	}
	return true
}

type query struct {
	resource
	namespace, name string
	labels          labels.Selector
	fields          selectors.Selector
}

func parseQuery(r *http.Request, resources []resource) (q query, err error) {
	if q.labels, err = labels.Parse(r.FormValue("labelSelector")); err != nil {
		return q, err
	}
	if q.fields, err = selectors.ParseSelector(r.FormValue("fieldSelector")); err != nil {
		return q, err
	}
	for _, q.resource = range resources {
		rest, ok := strings.CutPrefix(r.URL.Path, q.root()+"/")
		parts := strings.Split(rest, "/")
		if q.namespace = ""; len(parts) > 2 && parts[0] == "namespaces" {
			q.namespace, parts = parts[1], parts[2:]
		}
		if ok && parts[0] == q.plural() && len(parts) <= 2 {
			q.name = path.Join(parts[1:]...)
			return q, nil
		}
	}
	return q, errors.New("the server could not find the requested resource")
}

func (q query) selects(object *unstructured.Unstructured) bool {
	eventType, _ := object.Object["type"].(string)
	return q.serves(object) && (q.namespace == "" || q.namespace == object.GetNamespace()) && (q.name == "" || q.name == object.GetName()) &&
		q.labels.Matches(labels.Set(object.GetLabels())) && q.fields.Matches(selectors.Set{"metadata.name": object.GetName(), "type": eventType})
}
