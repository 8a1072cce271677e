package kubernetes

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// Resource is a kind of object, as one version of the API serves it.
type Resource struct {
	Group, Version, Kind, Plural string
	Namespaced, HasStatus        bool
}

// Resources that every cluster has.
var (
	Pods           = Resource{Version: "v1", Kind: "Pod", Plural: "pods", Namespaced: true, HasStatus: true}
	Services       = Resource{Version: "v1", Kind: "Service", Plural: "services", Namespaced: true, HasStatus: true}
	Events         = Resource{Version: "v1", Kind: "Event", Plural: "events", Namespaced: true}
	Namespaces     = Resource{Version: "v1", Kind: "Namespace", Plural: "namespaces", HasStatus: true}
	EndpointSlices = Resource{Group: "discovery.k8s.io", Version: "v1", Kind: "EndpointSlice", Plural: "endpointslices", Namespaced: true}
)

// APIVersion is as manifests write it.
func (r Resource) APIVersion() string { return path.Join(r.Group, r.Version) }

func (r Resource) path(namespace string, below ...string) string {
	root := path.Join("/apis", r.APIVersion())
	if r.Group == "" {
		root = path.Join("/api", r.Version)
	}
	if namespace != "" {
		root = path.Join(root, "namespaces", namespace)
	}
	return path.Join(root, r.Plural, path.Join(below...))
}

// Catalog lists the resources that an API server serves, each group's preferred version first.
type Catalog []catalogEntry

type catalogEntry struct {
	Resource
	shortNames []string
}

// CommonKinds returns a guess at part of any cluster's catalog, for use before it has been asked.
func CommonKinds() (catalog Catalog) {
	add := func(group string, namespaced, hasStatus bool, kinds ...string) {
		for _, kind := range kinds {
			catalog = append(catalog, catalogEntry{Resource: Resource{group, "v1", kind, strings.ToLower(kind) + "s", namespaced, hasStatus}})
		}
	}
	add("", true, false, "ConfigMap", "Secret")
	add("", true, true, "PersistentVolumeClaim", "Pod", "Service")
	add("", false, true, "Namespace", "Node", "PersistentVolume")
	add("apps", true, true, "DaemonSet", "Deployment", "StatefulSet")
	add("batch", true, true, "CronJob", "Job")
	add("apiextensions.k8s.io", false, true, "CustomResourceDefinition")
	add("apiregistration.k8s.io", false, true, "APIService")
	return catalog
}

// Find returns the resource of a kind, which may be written in any letter case, or as kubectl's plural or short name.
// apiVersion may be empty.
func (c Catalog) Find(kind, apiVersion string) (Resource, error) {
	found := c.inEachGroup(apiVersion, func(e catalogEntry) bool { return strings.EqualFold(e.Kind, kind) })
	if name := strings.ToLower(kind); len(found) == 0 {
		found = c.inEachGroup(apiVersion, func(e catalogEntry) bool { return e.Plural == name || slices.Contains(e.shortNames, name) })
	}
	var versions []string
	for _, resource := range found {
		versions = append(versions, fmt.Sprintf("%q", resource.APIVersion()))
	}
	switch len(found) {
	case 0:
		return Resource{}, verdict.Advise("the cluster has no such kind in "+cmp.Or(apiVersion, "any API group"),
			"Check kind and api_version against kubectl api-resources. A kind whose CRD is not installed yet is waited for.")
	case 1:
		return found[0], nil
	}
	return Resource{}, verdict.GiveUp("several API groups have this kind", "Set api_version to "+strings.Join(versions, " or ")+".")
}

func (c Catalog) inEachGroup(apiVersion string, fits func(catalogEntry) bool) (found []Resource) {
	for _, entry := range c {
		// metrics.k8s.io mirrors the plurals of pods and nodes.
		if fits(entry) && cmp.Or(apiVersion, entry.APIVersion()) == entry.APIVersion() && (entry.Group != "metrics.k8s.io" || apiVersion != "") &&
			!slices.ContainsFunc(found, func(r Resource) bool { return r.Group == entry.Group }) {
			found = append(found, entry.Resource)
		}
	}
	return found
}

// discoveryRoot is the answer at /api or /apis, in either the aggregated or the older form.
type discoveryRoot struct {
	Kind  string
	Items []struct {
		Metadata struct{ Name string }
		Versions []struct {
			Version   string
			Resources []struct {
				Resource, Scope string
				ResponseKind    struct{ Kind string }
				ShortNames      []string
				Subresources    []struct{ Subresource string }
			}
		}
	}
	Groups []metav1.APIGroup
}

const acceptAggregated = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList," +
	"application/json;g=apidiscovery.k8s.io;v=v2beta1;as=APIGroupDiscoveryList,application/json"

// Discover asks which resources the API server serves.
func (c *Client) Discover(ctx context.Context) (Catalog, error) {
	return gather([]string{"/api", "/apis"}, func(root string) (Catalog, error) {
		answer, err := getJSON[discoveryRoot](ctx, c, request{path: root, header: http.Header{"Accept": {acceptAggregated}}})
		switch {
		case err != nil:
			return nil, err
		case answer.Kind == "APIGroupDiscoveryList":
			return answer.catalog(), nil
		case answer.Kind == "APIVersions":
			return c.discoverVersion(ctx, Resource{Version: "v1"})
		case answer.Kind != "APIGroupList":
			return nil, errNotAPI
		}
		var versions []Resource
		for _, group := range answer.Groups {
			for _, version := range group.Versions {
				versions = append(versions, Resource{Group: group.Name, Version: version.Version})
			}
		}
		return gather(versions, func(version Resource) (Catalog, error) {
			catalog, err := c.discoverVersion(ctx, version)
			if refusedWith(err, http.StatusServiceUnavailable, http.StatusNotFound) { // An extension's server is down, and its kinds are waited for.
				return nil, nil
			}
			return catalog, err
		})
	})
}

// gather fetches the parts of a catalog at once, and joins them in order.
func gather[T any](sources []T, fetch func(T) (Catalog, error)) (Catalog, error) {
	parts, errs := make([]Catalog, len(sources)), make([]error, len(sources))
	var all sync.WaitGroup
	for i, source := range sources {
		all.Go(func() { parts[i], errs[i] = fetch(source) })
	}
	all.Wait()
	if err := cmp.Or(errs...); err != nil {
		return nil, err
	}
	return slices.Concat(parts...), nil
}

func (d discoveryRoot) catalog() (catalog Catalog) {
	for _, group := range d.Items {
		for _, version := range group.Versions {
			for _, served := range version.Resources {
				catalog = append(catalog, catalogEntry{shortNames: served.ShortNames, Resource: Resource{
					Group: group.Metadata.Name, Version: version.Version, Kind: served.ResponseKind.Kind, Plural: served.Resource,
					Namespaced: served.Scope == "Namespaced", HasStatus: slices.Contains(served.Subresources, struct{ Subresource string }{"status"}),
				}})
			}
		}
	}
	return catalog
}

func (c *Client) discoverVersion(ctx context.Context, version Resource) (catalog Catalog, _ error) {
	list, err := getJSON[metav1.APIResourceList](ctx, c, request{path: version.path("")})
	for _, served := range list.APIResources {
		if !strings.Contains(served.Name, "/") {
			catalog = append(catalog, catalogEntry{shortNames: served.ShortNames, Resource: Resource{
				Group: version.Group, Version: version.Version, Kind: served.Kind, Plural: served.Name, Namespaced: served.Namespaced,
				HasStatus: slices.ContainsFunc(list.APIResources, func(r metav1.APIResource) bool { return r.Name == served.Name+"/status" }),
			}})
		}
	}
	return catalog, err
}
