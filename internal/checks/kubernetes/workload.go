package kubernetes

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	api "github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/kubernetes"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// workload holds the fields of all the kinds that keep pods running, and of Jobs.
type workload struct {
	Spec struct {
		Replicas       int
		Paused         bool
		Suspend        bool
		Selector       podSelector
		UpdateStrategy struct {
			Type          string
			RollingUpdate struct{ Partition int }
		}
	}
	Status struct {
		ObservedGeneration api.Generation
		Conditions         api.Conditions

		Replicas, UpdatedReplicas, AvailableReplicas int

		DesiredNumberScheduled, CurrentNumberScheduled, UpdatedNumberScheduled, NumberAvailable, NumberMisscheduled int

		Active, Succeeded, Failed int
	}
}

// podSelector is a LabelSelector, or a ReplicationController's plain map.
type podSelector struct{ labels.Selector }

func (s *podSelector) UnmarshalJSON(text []byte) (err error) {
	var structured metav1.LabelSelector
	if json.Unmarshal(text, &structured.MatchLabels) != nil {
		structured.MatchLabels = nil
		if err := json.Unmarshal(text, &structured); err != nil {
			return err
		}
	}
	s.Selector, err = metav1.LabelSelectorAsSelector(&structured)
	return err
}

func isWorkload(resource api.Resource) bool {
	return slices.Contains([]string{"apps/Deployment", "apps/StatefulSet", "apps/DaemonSet", "apps/ReplicaSet", "/ReplicationController"},
		groupKind(resource))
}

// relatedTo returns the other objects that a kind's rule reads.
func relatedTo(resource api.Resource, object *api.Object) []selection {
	if groupKind(resource) == "/Service" {
		return relatedToService(object)
	}
	if !isWorkload(resource) && groupKind(resource) != "batch/Job" {
		return nil
	}
	w, err := api.As[workload](object)
	if err != nil || w.Status.Conditions.IsTrue("Complete") {
		return nil
	}
	return []selection{w.pods(object)}
}

func (w *workload) pods(object *api.Object) selection {
	return newSelection(api.Pods, object.Metadata.Namespace, "", w.Spec.Selector.Selector)
}

// replicaCounts are a workload's own figures. All includes those of earlier revisions.
type replicaCounts struct{ wanted, all, updated, available int }

func (w *workload) counts(kind string) replicaCounts {
	status := w.Status
	switch kind {
	case "DaemonSet":
		return replicaCounts{
			status.DesiredNumberScheduled, status.CurrentNumberScheduled + status.NumberMisscheduled, status.UpdatedNumberScheduled, status.NumberAvailable,
		}
	case "ReplicaSet", "ReplicationController":
		return replicaCounts{w.Spec.Replicas, status.Replicas, status.Replicas, status.AvailableReplicas}
	}
	return replicaCounts{w.Spec.Replicas, status.Replicas, status.UpdatedReplicas, status.AvailableReplicas}
}

// workloadReady takes a rollout as finished only if its controller and its pods both show it.
func (e *examination) workloadReady(kind string, object *api.Object) (readiness, error) {
	w, err := api.As[workload](object)
	if err != nil {
		return readiness{}, err
	}
	if w.Status.ObservedGeneration.Number < object.Metadata.Generation {
		return stale(object, w.Status.ObservedGeneration), nil
	}
	counts := w.counts(kind)
	if kind == "DaemonSet" && counts.wanted == 0 {
		return readiness{
			want: "a pod on at least one node", got: "no node that it can run on",
			hint: "Check the DaemonSet's nodeSelector and tolerations. If it is meant to have no pods here, leave it out of the selector.",
		}, nil
	}
	pods, err := e.tallyPods(kind, object, e.related[w.pods(object).Query])
	state := readiness{want: fmt.Sprintf("%d updated and available", counts.wanted)}
	switch {
	case counts != replicaCounts{counts.wanted, counts.wanted, counts.wanted, counts.wanted}:
		state.got = fmt.Sprintf("%d updated, %d available, %d old", counts.updated, counts.available, max(0, counts.all-counts.updated)) + w.obstacle()
	case err != nil:
		return readiness{}, err
	case pods.unfit > 0 || pods.steady < counts.wanted:
		state.got = fmt.Sprintf("%d that are ready and stay up", pods.steady)
	case pods.leaving > 0:
		state.want, state.got = "no old pod", fmt.Sprintf("%d still terminating", pods.leaving)
	default:
		state.ready = true
	}
	return state, nil
}

// obstacle says why a rollout will not go on by itself, if that is known.
func (w *workload) obstacle() string {
	progress, failure := w.Status.Conditions.Get("Progressing"), w.Status.Conditions.Get("ReplicaFailure")
	switch {
	case w.Spec.Paused:
		return " (the rollout is paused)"
	case failure.Status == "True":
		return failure.Explanation()
	case progress.Status == "False":
		return " (" + progress.Reason + ")"
	case w.Spec.UpdateStrategy.Type == "OnDelete":
		return " (with OnDelete, a pod is updated only when it is deleted)"
	case w.Spec.UpdateStrategy.RollingUpdate.Partition > 0:
		return " (a partition holds the rollout back)"
	}
	return ""
}

type podTally struct {
	steady, unfit int
	leaving       int // Those of an earlier revision that are still terminating.
}

func (e *examination) tallyPods(kind string, owner *api.Object, found selected) (tally podTally, _ error) {
	if found.err != nil {
		return tally, cannotSeePods(found.err)
	}
	var terminating []string
	current := map[string]bool{}
	for _, object := range found.objects {
		if !owns(kind, owner, object) {
			continue
		}
		pod, err := api.As[api.Pod](object)
		if err != nil {
			return tally, err
		}
		revision := cmp.Or(object.Metadata.Labels["pod-template-hash"], object.Metadata.Labels["controller-revision-hash"])
		switch {
		case pod.Finished(): // An evicted pod stays on record after it is replaced.
		case object.Deleting():
			terminating = append(terminating, revision)
		case e.notePod(object, pod.Unready(e.now)):
			tally.unfit++
		default:
			tally.steady++
			current[revision] = true
		}
	}
	tally.leaving = len(slices.DeleteFunc(terminating, func(revision string) bool { return current[revision] }))
	return tally, nil
}

func cannotSeePods(err error) error {
	if !api.IsForbidden(err) {
		return err
	}
	return &verdict.Advice{
		Err:  fmt.Errorf("its pods cannot be listed: %w", err),
		Hint: "Only the pods show whether they keep restarting. Let the check's user list pods, or use a condition or json block in place of ready.",
	}
}

// owns tells a workload's pods from others that have the same labels.
func owns(kind string, owner, pod *api.Object) bool {
	return slices.ContainsFunc(pod.Metadata.OwnerReferences, func(reference api.Reference) bool {
		if kind != "Deployment" {
			return reference.UID == owner.Metadata.UID
		}
		// Its ReplicaSets are named after it, as far as the length of a name allows.
		prefix, named := strings.CutSuffix(reference.Name, "-"+pod.Metadata.Labels["pod-template-hash"])
		return reference.Kind == "ReplicaSet" && named &&
			(prefix == owner.Metadata.Name || len(reference.Name) == maxNameLength && strings.HasPrefix(owner.Metadata.Name, prefix))
	})
}

const maxNameLength = 253

func (e *examination) podReady(object *api.Object) (readiness, error) {
	pod, err := api.As[api.Pod](object)
	if err != nil {
		return readiness{}, err
	}
	state := readiness{want: "ready", got: cmp.Or(pod.Status.Phase, "Pending")}
	if pod.Status.Phase == "Succeeded" {
		state.hint = "A pod that has finished is not ready. To wait for its end, check its Job, or add a json block on $.status.phase."
	}
	if generation := pod.Status.Conditions.Get("Ready").ObservedGeneration; generation.Behind(object) {
		return stale(object, generation), nil
	}
	if state.ready = !e.notePod(object, pod.Unready(e.now)); state.got == "Running" {
		state.got = "Running, but not ready or not staying up"
	}
	return state, nil
}

func (e *examination) jobReady(object *api.Object) (readiness, error) {
	job, err := api.As[workload](object)
	if err != nil {
		return readiness{}, err
	}
	status := job.Status
	failure := status.Conditions.Get("Failed")
	if status.Conditions.IsTrue("Complete") && failure.Status != "True" {
		return isReady, nil
	}
	state := readiness{want: "complete", got: fmt.Sprintf("%d active, %d succeeded, %d failed", status.Active, status.Succeeded, status.Failed)}
	switch {
	case failure.Status == "True":
		state.got, state.final = "failed"+failure.Explanation(), true
	case job.Spec.Suspend:
		state.got = "suspended"
	}
	for _, candidate := range e.related[job.pods(object).Query].objects {
		if pod, err := api.As[api.Pod](candidate); err == nil && owns("Job", object, candidate) && pod.Status.Phase != "Succeeded" {
			e.notePod(candidate, pod.Unsteady(e.now))
		}
	}
	return state, nil
}
