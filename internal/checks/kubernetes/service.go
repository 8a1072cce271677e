package kubernetes

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	api "github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/kubernetes"
)

// balanced is a Service or an Ingress.
type balanced struct {
	Status struct {
		LoadBalancer struct{ Ingress []balancerAddress }
	}
}

type balancerAddress struct{ IP, Hostname string }

func (b *balanced) hasAddress() readiness {
	return readiness{
		ready: slices.ContainsFunc(b.Status.LoadBalancer.Ingress, func(a balancerAddress) bool { return a != balancerAddress{} }),
		want:  "a load balancer's address", got: "none",
	}
}

type endpointSlice struct {
	Endpoints []struct {
		Conditions struct{ Ready, Serving, Terminating *bool }
		TargetRef  api.Reference
	}
}

func slicesOf(service *api.Object) selection {
	return newSelection(api.EndpointSlices, service.Metadata.Namespace, "",
		labels.SelectorFromSet(labels.Set{"kubernetes.io/service-name": service.Metadata.Name}))
}

func podsOf(object *api.Object, service *api.Service) selection {
	return newSelection(api.Pods, object.Metadata.Namespace, "", labels.SelectorFromSet(service.Spec.Selector))
}

func relatedToService(object *api.Object) []selection {
	service, err := api.As[api.Service](object)
	switch {
	case err != nil || service.Spec.Type == "ExternalName":
		return nil
	case len(service.Spec.Selector) == 0:
		return []selection{slicesOf(object)}
	}
	return []selection{slicesOf(object), podsOf(object, service)}
}

func (e *examination) serviceReady(object *api.Object) (readiness, error) {
	service, err := api.As[api.Service](object)
	if err != nil || service.Spec.Type == "ExternalName" {
		return isReady, err
	}
	state, err := e.hasEndpoint(object, service)
	if err != nil || !state.ready || service.Spec.Type != "LoadBalancer" {
		return state, err
	}
	return on(func(_ *api.Object, b *balanced) readiness { return b.hasAddress() })(e, object)
}

// hasEndpoint wants one that is ready, and whose pod, if it has one, is not between two crashes.
func (e *examination) hasEndpoint(object *api.Object, service *api.Service) (readiness, error) {
	serving, err := servingEndpoints(e.related[slicesOf(object).Query])
	state := readiness{ready: len(serving) > 0, want: "a ready endpoint", got: "none"}
	if err != nil || len(service.Spec.Selector) == 0 {
		return state, err
	}
	pods := e.related[podsOf(object, service).Query]
	if pods.err != nil && state.ready {
		return readiness{}, cannotSeePods(pods.err)
	}
	var faults []podFault
	for _, candidate := range pods.objects {
		pod, err := api.As[api.Pod](candidate)
		if err != nil || candidate.Deleting() || pod.Finished() {
			continue
		}
		if fault := pod.Unready(e.now); fault != nil {
			faults = append(faults, podFault{candidate, *fault})
		} else if serving[candidate.Metadata.UID] {
			return isReady, nil
		}
	}
	e.faults, state.ready = append(e.faults, faults...), false
	switch {
	case len(serving) > 0:
		state.got = "none whose pod stays up"
	case pods.err == nil && len(pods.objects) == 0:
		state.got = fmt.Sprintf("none: no pod has the labels %s", service.Spec.Selector)
	}
	return state, nil
}

// servingEndpoints returns the UIDs of the endpoints' pods, with "" for those that have none.
func servingEndpoints(found selected) (map[string]bool, error) {
	serving := map[string]bool{}
	for _, object := range found.objects {
		slice, err := api.As[endpointSlice](object)
		if err != nil {
			return nil, err
		}
		for _, endpoint := range slice.Endpoints {
			// The API defines unset as ready and serving. With publishNotReadyAddresses, only serving tells the truth.
			is := endpoint.Conditions
			if (is.Ready == nil || *is.Ready) && (is.Serving == nil || *is.Serving) && (is.Terminating == nil || !*is.Terminating) {
				serving[endpoint.TargetRef.UID] = true
			}
		}
	}
	return serving, found.err
}
