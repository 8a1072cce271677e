package kubernetes

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

const (
	// startupTrial is how long a container with no probe must have run. Kubernetes calls it ready
	// as soon as it starts, even if it is about to crash.
	startupTrial = 5 * time.Second
	// restartTrial is added to a container's trial for each of its first maxCountedRestarts restarts.
	restartTrial       = 10 * time.Second
	maxCountedRestarts = 6
	// stableRun is the run after which the kubelet, too, forgets a container's earlier crashes.
	stableRun = 10 * time.Minute
)

// Pod is the part of a pod that checks read.
type Pod struct {
	Spec struct {
		RestartPolicy              string
		InitContainers, Containers []container
	}
	Status struct {
		Phase, Reason, Message                   string
		Conditions                               Conditions
		InitContainerStatuses, ContainerStatuses []containerStatus
	}
}

type container struct {
	Name, RestartPolicy          string
	ReadinessProbe, StartupProbe *struct{}
	Ports                        []struct {
		Name          string
		ContainerPort int
	}
}

func (c container) probed() bool { return c.ReadinessProbe != nil || c.StartupProbe != nil }

type containerStatus struct {
	Name             string
	Ready            bool
	RestartCount     int
	State, LastState struct {
		Waiting    *struct{ Reason, Message string }
		Running    *struct{ StartedAt time.Time }
		Terminated *termination
	}
}

type termination struct {
	ExitCode              int
	Reason                string
	StartedAt, FinishedAt time.Time
}

func (t *termination) String() string {
	if t.Reason == "" || t.Reason == "Error" || t.Reason == "Completed" {
		return fmt.Sprint("exit code ", t.ExitCode)
	}
	return fmt.Sprintf("exit code %d (%s)", t.ExitCode, t.Reason)
}

// Fault says why a pod is not fit. Pods that fail alike have equal faults.
type Fault struct {
	Reason string
	// Container is the one whose log may say more, if any, and Previous says that it is the log of its last run.
	Container string
	Previous  bool
}

// Finished reports whether the pod will never run again.
func (p *Pod) Finished() bool { return p.Status.Phase == "Succeeded" || p.Status.Phase == "Failed" }

// Unsteady returns why the pod's containers are not all running and staying up, or nil.
func (p *Pod) Unsteady(now time.Time) *Fault {
	if scheduled := p.Status.Conditions.Get("PodScheduled"); scheduled.Status == "False" {
		return &Fault{Reason: "unschedulable: " + QuoteMessage(cmp.Or(scheduled.Message, scheduled.Reason))}
	}
	if p.Status.Phase == "Failed" && p.Status.Reason != "" {
		return &Fault{Reason: "failed: " + QuoteMessage(p.Status.Reason+": "+p.Status.Message)}
	}
	for spec, status := range p.services {
		if fault := status.unsteady(now, !p.Finished() && cmp.Or(spec.RestartPolicy, p.Spec.RestartPolicy) != "Never"); fault != nil {
			return fault
		}
	}
	if p.Status.Phase != "Running" || len(p.Status.ContainerStatuses) < len(p.Spec.Containers) {
		return &Fault{Reason: "is " + cmp.Or(p.Status.Phase, "Pending")}
	}
	return nil
}

// Unready returns why the pod is not shown to be ready and to stay so, or nil.
func (p *Pod) Unready(now time.Time) *Fault {
	if fault := p.Unsteady(now); fault != nil {
		return fault
	}
	// A node that is slow to report a start is as slow to report a crash, so the trial begins with its
	// report. Where a probe delays that, only the container's own start is known.
	reported := p.Status.Conditions.Get("ContainersReady").LastTransitionTime.Time
	if slices.ContainsFunc(slices.Concat(p.Spec.InitContainers, p.Spec.Containers), container.probed) {
		reported = time.Time{}
	}
	for spec, status := range p.services {
		switch {
		case !status.Ready:
			return &Fault{Reason: fmt.Sprintf("container %q is running, but is not ready", status.Name), Container: status.Name}
		case !spec.probed() && min(now.Sub(status.State.Running.StartedAt), now.Sub(reported)) < startupTrial:
			return &Fault{Reason: fmt.Sprintf("container %q has no readiness probe, and has not yet stayed up for %s", status.Name, startupTrial)}
		}
	}
	if ready := p.Status.Conditions.Get("Ready"); ready.Status != "True" {
		return &Fault{Reason: "is not ready: " + QuoteMessage(cmp.Or(ready.Message, ready.Reason, "its node does not say so"))}
	}
	return nil
}

// services yields, in the order in which they start, all containers but the init containers that have done their work.
func (p *Pod) services(yield func(*container, *containerStatus) bool) {
	specs := slices.Concat(p.Spec.InitContainers, p.Spec.Containers)
	for _, status := range slices.Concat(p.Status.InitContainerStatuses, p.Status.ContainerStatuses) {
		i := slices.IndexFunc(specs, func(c container) bool { return c.Name == status.Name })
		if i < 0 {
			continue
		}
		isSetup, end := i < len(p.Spec.InitContainers) && specs[i].RestartPolicy != "Always", status.State.Terminated
		if isSetup && end != nil && end.ExitCode == 0 {
			continue
		}
		if !yield(&specs[i], &status) || isSetup && status.State.Running != nil { // The others wait for it.
			return
		}
	}
}

func (s *containerStatus) unsteady(now time.Time, restarts bool) *Fault {
	fault := func(format string, values ...any) *Fault {
		return &Fault{Reason: fmt.Sprintf("container %q ", s.Name) + fmt.Sprintf(format, values...), Container: s.Name}
	}
	waiting, end, last := s.State.Waiting, s.State.Terminated, s.LastState.Terminated
	switch {
	// Between two runs, the kubelet reports now the one state and now the other.
	case end != nil && restarts && s.RestartCount > 0:
		return fault("is in CrashLoopBackOff, with %s", end)
	case waiting != nil && waiting.Reason == "CrashLoopBackOff" && last != nil:
		return fault("is in CrashLoopBackOff, with %s", last)
	case end != nil:
		return fault("ended with %s", end)
	case waiting != nil:
		reason := waiting.Reason
		if reason == "ErrImagePull" {
			reason = "ImagePullBackOff"
		}
		if waiting.Message != "" {
			reason += ": " + QuoteMessage(waiting.Message)
		}
		return &Fault{Reason: fmt.Sprintf("container %q is waiting in %s", s.Name, reason)}
	case s.State.Running == nil:
		return &Fault{Reason: fmt.Sprintf("container %q has not started", s.Name)}
	case s.RestartCount == 0 || now.Sub(s.State.Running.StartedAt) >= s.trial():
		return nil
	case last == nil:
		return fault("has restarted, and has not stayed up for long enough since")
	}
	restarted := fault("has restarted after %s, and has not stayed up for long enough since", last)
	restarted.Previous = true
	return restarted
}

// trial is how long a container that has restarted must run to show that it has stopped doing so:
// well beyond the age at which it last ended, and longer the more often it has.
func (s *containerStatus) trial() time.Duration {
	var lastRun time.Duration
	if last := s.LastState.Terminated; last != nil && last.StartedAt.Unix() > 0 {
		lastRun = max(0, last.FinishedAt.Sub(last.StartedAt))
	}
	if lastRun >= stableRun {
		return restartTrial
	}
	return lastRun*3/2 + restartTrial*time.Duration(min(s.RestartCount, maxCountedRestarts))
}

// namedPort returns the number of a container's port, or 0.
func (p *Pod) namedPort(name string) int {
	for _, c := range slices.Concat(p.Spec.Containers, p.Spec.InitContainers) {
		for _, port := range c.Ports {
			if port.Name == name {
				return port.ContainerPort
			}
		}
	}
	return 0
}
