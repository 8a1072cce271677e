package kubernetes

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// PodSelection says which pods a check examines: those of a Service, or those with some labels.
type PodSelection struct {
	Namespace, Service, Labels string
	MinCount                   int
	Port                       int // With a Service, one of its own.
}

// Service is the part of a Service that checks read.
type Service struct {
	Spec struct {
		Type     string
		Selector labels.Set
		Ports    []servicePort
	}
}

type servicePort struct {
	Port       int
	Protocol   string
	TargetPort intstr.IntOrString
}

// Member is a pod of a [PodSet].
type Member struct {
	Name string // The pod's, with a number if an earlier pod had the same.
	Host string // The name by which its machine dials it, and which a certificate should have.
}

// PodSet follows the pods of a selection during one run. It is safe for concurrent use.
type PodSet struct {
	client    *Client
	selection PodSelection

	mu      sync.Mutex
	current map[string]*forwarder // By the member's name.
	uids    map[string][]string   // Of all the pods that have had each name.
}

// NewPodSet returns a set that has not been listed yet.
func NewPodSet(client *Client, selection PodSelection) *PodSet {
	return &PodSet{client: client, selection: selection, uids: map[string][]string{}}
}

// List returns the pods that are there now, ready or not, less those that have finished or are being deleted.
func (s *PodSet) List(ctx context.Context) ([]Member, error) {
	query := Query{Resource: Pods, Namespace: s.selection.Namespace, Labels: s.selection.Labels}
	var service *Service
	if s.selection.Service != "" {
		var err error
		if service, err = s.service(ctx); err != nil {
			return nil, err
		}
		query.Labels = service.Spec.Selector.String()
	}
	objects, err := s.client.List(ctx, query)
	if err != nil {
		return nil, err
	}
	var live []podState
	for _, object := range objects {
		pod, err := As[Pod](object)
		if err != nil {
			return nil, err
		}
		if !object.Deleting() && !pod.Finished() {
			live = append(live, podState{object: object, pod: pod, service: service})
		}
	}
	if len(live) < s.selection.MinCount {
		return nil, verdict.Advise(fmt.Sprintf("found %d pods, and min_count is %d", len(live), s.selection.MinCount),
			"Check the namespace, and the selector or the Service's selector. Pods that have finished or are being deleted do not count.")
	}
	return s.replace(live), nil
}

func (s *PodSet) service(ctx context.Context) (*Service, error) {
	found, err := s.client.getOne(ctx, Query{Resource: Services, Namespace: s.selection.Namespace, Name: s.selection.Service})
	if err != nil {
		return nil, err
	}
	if len(found.objects) == 0 {
		return nil, verdict.Advise("the Service does not exist", "Check service and namespace in the pods block.")
	}
	service, err := As[Service](found.objects[0])
	if err != nil {
		return nil, err
	}
	if len(service.Spec.Selector) == 0 {
		return nil, verdict.Advise("the Service has no selector, so it has no pods of its own", "Set selector in place of service in the pods block.")
	}
	_, err = service.targetPort(s.selection.Port)
	return service, err
}

func (s *Service) targetPort(port int) (intstr.IntOrString, error) {
	var served []int
	for _, candidate := range s.Spec.Ports {
		if candidate.Protocol != "TCP" {
			continue
		}
		if candidate.Port == port {
			return candidate.TargetPort, nil
		}
		served = append(served, candidate.Port)
	}
	return intstr.IntOrString{}, verdict.Advise(fmt.Sprintf("the Service has no TCP port %d, only %v", port, served),
		"With service in the pods block, give the Service's port and not the container's.")
}

func (s *PodSet) replace(live []podState) (members []Member) {
	s.mu.Lock()
	defer s.mu.Unlock()
	next := map[string]*forwarder{}
	for _, state := range live {
		pod := state.object.Metadata
		member := Member{Name: pod.Name, Host: pod.Name}
		if state.service != nil {
			member.Host = s.selection.Service + "." + pod.Namespace + ".svc"
		}
		if !slices.Contains(s.uids[pod.Name], pod.UID) {
			s.uids[pod.Name] = append(s.uids[pod.Name], pod.UID)
		}
		if earlier := slices.Index(s.uids[pod.Name], pod.UID); earlier > 0 { // A StatefulSet's new pod has not passed because its old one did.
			member.Name += fmt.Sprintf(" #%d", earlier+1)
		}
		if next[member.Name] = s.current[member.Name]; next[member.Name] == nil {
			next[member.Name] = newForwarder(s.client, member.Host)
		}
		next[member.Name].state.Store(&state)
		members = append(members, member)
	}
	for name, gone := range s.current {
		if next[name] == nil {
			gone.close()
		}
	}
	s.current = next
	return members
}

// Machine returns the machine that dials a member of the latest listing. It dials all else
// from outside, which it releases with itself.
func (s *PodSet) Machine(ctx context.Context, name string, outside transport.Machine) (transport.Machine, error) {
	s.mu.Lock()
	to := s.current[name]
	s.mu.Unlock()
	if to == nil {
		return nil, errors.New("the pod is gone")
	}
	// A pod that answers between two crashes has not passed.
	if fault := to.state.Load().pod.Unsteady(s.client.Now()); fault != nil {
		return nil, errors.New("the pod is not running steadily: " + fault.Reason)
	}
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	if _, err := to.tunnel(ctx); err != nil {
		return nil, err
	}
	return podMachine{Machine: outside, forwarder: to}, nil
}
