package connection

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/kubernetes"
)

// ReadLabelSelector reads the argument "selector".
func ReadLabelSelector(b *args.Block, doc string) args.Arg[labels.Selector] {
	doc += " It is written as for `kubectl --selector`: `app=shop,tier!=cache` or `tier in (web,api)`."
	return args.Parse(b.Word("selector", doc), func(text string) (labels.Selector, error) {
		selector, err := labels.Parse(text)
		if err != nil {
			return nil, errors.New(`must be a label selector, such as "app=shop,tier!=cache" or "tier in (web,api)"`)
		}
		return selector, nil
	})
}

// IsKubernetesName accepts what a namespace or a Service may be called.
func IsKubernetesName(name string) error {
	if len(validation.IsDNS1123Label(name)) > 0 {
		return errors.New("must be a Kubernetes name: at most 63 lower-case letters, digits and hyphens")
	}
	return nil
}

func readPodSelection(b *args.Block) kubernetes.PodSelection {
	namespace := b.Word("namespace", "The pods' namespace.").Required().Check(IsKubernetesName)
	service := b.Word("service", "The name of a Service, whose pods are checked whether they are ready or not. "+
		"The check's port is then the Service's, and leads to its `targetPort` on each pod.").Check(IsKubernetesName)
	selector := ReadLabelSelector(b, "The labels of the pods, in place of `service`. The check's port is then the container's.")
	least := b.Int("min_count", "The check waits until there are at least this many pods.", 1, maxHosts).Default(1)
	if args.AllAbsent(service, selector) {
		b.Reject("A pods block needs one of service and selector.")
	}
	if service.Given() {
		args.Forbid("with service", selector)
	}
	selection := kubernetes.PodSelection{Namespace: namespace.Value, Service: service.Value, MinCount: least.Value}
	if selector.Given() {
		selection.Labels = selector.Value.String()
	}
	return selection
}

// readPods reads the pods block of a network check, and reports whether there is one, or may be.
func (r Reader) readPods(hosts args.Presence, port int) (_ Targets, given bool) {
	pods := args.One(r.Block, "pods", "Checks Kubernetes pods, in place of `hosts`. Each pod is reached by port-forward, and counts as a host. "+
		"The pods are listed again as the check goes on, so a rollout is followed.", readPodSelection)
	own := r.readOwnCluster()
	if pods.Absent() {
		args.Forbid("without a pods block", own)
		return Targets{}, false
	}
	if !pods.Given() {
		return r.Dialled(nil, false, 0), true
	}
	args.Forbid("with pods", hosts)
	pods.Value.Port = port
	route := &podRoute{cluster: r.chooseCluster(own), selection: pods.Value, runs: map[*Session]podRun{}}
	selection := "the pods of " + pods.Value.Namespace + "/" + pods.Value.Service
	if pods.Value.Service == "" {
		selection = fmt.Sprintf("pods %s in %s", pods.Value.Labels, pods.Value.Namespace)
	}
	if r.Sensitive() {
		selection = "pods"
	}
	return Targets{Route: route, Discover: route.discover, End: route.end, Selection: selection, Forwarded: true}, true
}

// podRoute leads to pods by port-forward.
type podRoute struct {
	cluster   Cluster
	selection kubernetes.PodSelection

	mu   sync.Mutex
	runs map[*Session]podRun
}

type podRun struct {
	client *kubernetes.Client
	pods   *kubernetes.PodSet
}

func (r *podRoute) run(session *Session) podRun {
	r.mu.Lock()
	defer r.mu.Unlock()
	if _, begun := r.runs[session]; !begun {
		client := r.cluster.NewClient(session)
		r.runs[session] = podRun{client, kubernetes.NewPodSet(client, r.selection)}
	}
	return r.runs[session]
}

// end leaves the closed client in place, so that an attempt which is still ending opens no other.
func (r *podRoute) end(session *Session) { r.run(session).client.Close() }

func (r *podRoute) discover(ctx context.Context, session *Session) (targets []Target, _ error) {
	// A bastion's fault is reported as its own, and not as the API server's.
	bastion, err := r.cluster.Connect(ctx, session, Target{})
	if err != nil {
		return nil, err
	}
	defer bastion.Release()
	members, err := r.run(session).pods.List(ctx)
	for _, member := range members {
		targets = append(targets, Target{Name: member.Name, Address: transport.Address{Host: member.Host, Port: r.selection.Port}})
	}
	return targets, err
}

func (r *podRoute) Connect(ctx context.Context, session *Session, target Target) (transport.Machine, error) {
	bastion, err := r.cluster.Connect(ctx, session, Target{})
	if err != nil {
		return nil, err
	}
	machine, err := r.run(session).pods.Machine(ctx, target.Name, bastion)
	if err != nil {
		bastion.Release()
	}
	return machine, err
}

func (r *podRoute) Describe([]Target) string {
	return strings.TrimSpace("by port-forward from " + r.cluster.settings.Name() + " " + r.cluster.Describe(r.cluster.Targets().List))
}

func (r *podRoute) Identity() string { return r.cluster.Identity() }
