package kubernetes

import (
	"cmp"
	"fmt"
	"strings"

	api "github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/kubernetes"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// reported is what controllers of any kind commonly write.
type reported struct {
	Status struct {
		ObservedGeneration api.Generation
		Conditions         api.Conditions
	}
}

// observed is the part of reported that an object with odd conditions can still be read as.
type observed struct {
	Status struct{ ObservedGeneration api.Generation }
}

func (e *examination) judgeObject(block *objectBlock, subject string, resource api.Resource, object *api.Object) {
	if object.Deleting() {
		e.Add(verdict.Judge(subject, false, "an object that stays", "one that is being deleted"))
		return
	}
	if block.ready {
		state, err := ruleFor(resource)(e, object)
		if err != nil {
			e.cannotTell(subject, err)
		} else {
			e.Add(state.finding(subject))
			e.Final = e.Final || state.final
		}
	}
	for _, wanted := range block.conditions {
		if status, err := api.As[reported](object); err != nil {
			e.cannotTell(subject, err)
		} else {
			e.Add(wanted.judge(object, status).finding(subject))
		}
	}
	// Whatever is read from a status that describes an earlier spec says nothing of this one.
	if status, err := api.As[observed](object); err == nil && len(block.json)+len(block.captures) > 0 && !block.ready &&
		(status.Status.ObservedGeneration.Behind(object) || isWorkload(resource) && !status.Status.ObservedGeneration.Reported) {
		e.Add(stale(object, status.Status.ObservedGeneration).finding(subject))
		return
	}
	if len(block.json) > 0 {
		e.judgeJSON(block, subject, resource, object)
	}
}

func (e *examination) judgeJSON(block *objectBlock, subject string, resource api.Resource, object *api.Object) {
	fields, err := document(resource, object)
	if err != nil {
		e.cannotTell(subject, err)
		return
	}
	for _, assertion := range block.json {
		finding := assertion.Judge(fields)
		finding.Subject = subject + " " + finding.Subject
		if isSecret(resource) && finding.Outcome == verdict.Fails {
			finding.Got = "something else (a Secret is never quoted)"
		}
		e.Add(finding)
	}
}

// readiness is a rule's answer. The zero value is not ready.
type readiness struct {
	ready, final    bool
	want, got, hint string
}

var isReady = readiness{ready: true}

func (r readiness) finding(subject string) verdict.Finding {
	if r.ready {
		return verdict.Finding{Subject: subject, Outcome: verdict.Holds}
	}
	return verdict.Judge(subject, false, r.want, r.got).WithHint(r.hint)
}

func stale(object *api.Object, seen api.Generation) readiness {
	state := readiness{want: fmt.Sprint("a status for generation ", object.Metadata.Generation), got: "none yet"}
	if seen.Number > 0 {
		state.got = fmt.Sprint("one for generation ", seen.Number)
	}
	return state
}

func (w wantedCondition) judge(object *api.Object, report *reported) readiness {
	state := readiness{want: w.conditionType + "=" + w.status, got: "no conditions"}
	var others []string
	for _, condition := range report.Status.Conditions {
		if !strings.EqualFold(condition.Type, w.conditionType) {
			others = append(others, condition.Type)
			continue
		}
		if !strings.EqualFold(condition.Status, w.status) {
			return readiness{want: state.want, got: condition.Type + "=" + condition.Status + condition.Explanation()}
		}
		if generation := cmp.Or(condition.ObservedGeneration, report.Status.ObservedGeneration); generation.Behind(object) {
			return readiness{
				want: fmt.Sprintf("%s for generation %d", state.want, object.Metadata.Generation),
				got:  fmt.Sprintf("%s for generation %d", state.want, generation.Number),
			}
		}
		state.ready = true
	}
	if len(others) > 0 {
		state.got = "only the conditions " + strings.Join(others, ", ")
	}
	return state
}
