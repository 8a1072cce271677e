package kubernetes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	api "github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/kubernetes"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

const (
	maxNames           = 3
	maxEvents          = 8
	maxEventNamespaces = 3
	maxLogs            = 3
	logLifetime        = 5 * time.Second
	// diagnosisTimeout keeps a slow log or event list from delaying the next look at the objects.
	diagnosisTimeout = 2 * time.Second
)

type podFault struct {
	pod *api.Object
	api.Fault
}

// notePod records a pod's fault for the message, and reports whether there is one.
func (e *examination) notePod(pod *api.Object, fault *api.Fault) bool {
	if fault != nil {
		e.faults = append(e.faults, podFault{pod, *fault})
	}
	return fault != nil
}

func listNames(objects []*api.Object) string {
	var names []string
	for i, object := range objects[:min(len(objects), maxNames)] {
		if i > 0 && object.Metadata.Namespace == objects[i-1].Metadata.Namespace {
			names = append(names, object.Metadata.Name)
		} else {
			names = append(names, object.Name())
		}
	}
	if len(objects) > maxNames {
		names[maxNames-1] += fmt.Sprintf(" and %d more", len(objects)-maxNames)
	}
	return strings.Join(names, ", ")
}

// faultGroup is pods that fail alike. The fault is that of the first.
type faultGroup struct {
	api.Fault
	pods []*api.Object
}

func groupFaults(faults []podFault) (groups []*faultGroup) {
	byReason, seen := map[string]*faultGroup{}, map[string]bool{}
	for _, fault := range faults {
		if seen[fault.pod.Metadata.UID] {
			continue
		}
		seen[fault.pod.Metadata.UID] = true
		if byReason[fault.Reason] == nil {
			byReason[fault.Reason] = &faultGroup{Fault: fault.Fault}
			groups = append(groups, byReason[fault.Reason])
		}
		byReason[fault.Reason].pods = append(byReason[fault.Reason].pods, fault.pod)
	}
	return groups
}

// diagnose adds to a failed attempt what kubectl would be asked next. What cannot be read is left out.
func (p *probe) diagnose(ctx context.Context, e *examination) {
	groups := groupFaults(e.faults)
	for _, group := range groups {
		subject := "pod"
		if len(group.pods) > 1 {
			subject = fmt.Sprintf("%d pods", len(group.pods))
		}
		if !p.run.Sensitive {
			subject += " " + listNames(group.pods)
		}
		e.Add(verdict.Failed(subject, errors.New(group.Reason)))
		e.unready = append(e.unready, group.pods...)
	}
	if p.run.Sensitive {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, diagnosisTimeout)
	defer cancel()
	events := make(chan string)
	go func() { events <- warnings(ctx, p.cache, e.unready, e.Final) }()
	logs := p.readLogs(ctx, groups, e.Final)
	e.Outputs = append([]verdict.Output{{Name: "warning events", Text: <-events, Excerpt: verdict.LastLines}}, logs...)
}

type event struct {
	InvolvedObject           api.Reference
	Reason, Message          string
	LastTimestamp, EventTime time.Time
}

// warnings returns the latest warning events about some objects, one on each line, and each text once.
func warnings(ctx context.Context, cache *api.Cache, about []*api.Object, fresh bool) string {
	uids := map[string]bool{}
	var namespaces []string
	for _, object := range about {
		uids[object.Metadata.UID] = true
		if namespace := cmp.Or(object.Metadata.Namespace, "default"); !slices.Contains(namespaces, namespace) {
			namespaces = append(namespaces, namespace)
		}
	}
	list := cache.Recall
	if fresh {
		list = cache.List
	}
	var events []*event
	for _, namespace := range namespaces[:min(len(namespaces), maxEventNamespaces)] {
		objects, _ := list(ctx, api.Query{Resource: api.Events, Namespace: namespace, Fields: "type=Warning"})
		for _, object := range objects {
			if e, err := api.As[event](object); err == nil && uids[e.InvolvedObject.UID] {
				events = append(events, e)
			}
		}
	}
	slices.SortStableFunc(events, func(a, b *event) int {
		return cmp.Or(b.LastTimestamp, b.EventTime).Compare(cmp.Or(a.LastTimestamp, a.EventTime))
	})
	var lines []string
	said := map[string]bool{}
	for _, e := range events {
		// Pods that fail alike differ only in their names.
		key := e.Reason + strings.NewReplacer(e.InvolvedObject.Name, "", e.InvolvedObject.UID, "").Replace(e.Message)
		if !said[key] && len(lines) < maxEvents {
			said[key] = true
			lines = append(lines, fmt.Sprintf("%s %s: %s: %s", e.InvolvedObject.Kind, e.InvolvedObject.Name, e.Reason, strings.TrimSpace(e.Message)))
		}
	}
	slices.Reverse(lines)
	return strings.Join(lines, "\n")
}

type logKey struct {
	uid string
	api.Fault
}

type logTail struct {
	text string
	read time.Time
}

// readLogs returns the end of one pod's log for each of the first groups.
func (p *probe) readLogs(ctx context.Context, groups []*faultGroup, fresh bool) []verdict.Output {
	groups = slices.DeleteFunc(slices.Clone(groups), func(g *faultGroup) bool { return g.Container == "" })
	groups = groups[:min(len(groups), maxLogs)]
	keys, tails := make([]logKey, len(groups)), make([]logTail, len(groups))
	var all sync.WaitGroup
	for i, group := range groups {
		keys[i] = logKey{group.pods[0].Metadata.UID, group.Fault}
		if tails[i] = p.logs[keys[i]]; fresh || time.Since(tails[i].read) > logLifetime {
			all.Go(func() {
				if text, err := p.client.Log(ctx, group.pods[0], group.Container, group.Previous); err == nil {
					tails[i].text = text
				}
				tails[i].read = time.Now()
			})
		}
	}
	all.Wait()
	p.logs = map[logKey]logTail{}
	outputs := make([]verdict.Output, len(groups))
	for i, group := range groups {
		p.logs[keys[i]] = tails[i]
		outputs[i] = verdict.Output{
			Name: fmt.Sprintf("log of %s in %s", group.Container, group.pods[0].Name()), Text: tails[i].text, Excerpt: verdict.LastLines,
		}
	}
	return outputs
}
