package kubernetes

import (
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/connection"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/match"
	api "github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/kubernetes"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

const allNamespaces = "*"

// objectBlock is one object block.
type objectBlock struct {
	subject                           string
	kind, apiVersion, namespace, name string
	selector                          labels.Selector // Nil for none.
	least, most                       int

	ready      bool
	conditions []wantedCondition
	json       []match.JSONAssertion
	captures   []capture
}

type wantedCondition struct{ conditionType, status string }

func readObject(b *args.Block, captured map[string]bool) *objectBlock {
	kind := b.Word("kind", "The kind, such as `Deployment` or `Certificate`. kubectl's plural and short names work too. "+
		"A kind whose CRD is not installed yet is waited for.").Required().Check(func(kind string) error {
		if strings.ContainsAny(kind, "./ ") {
			return errors.New(`must be a kind alone, such as "Deployment". Give its group in api_version, and an object's name in name`)
		}
		return nil
	})
	apiVersion := b.Word("api_version", "The group and version, such as `cert-manager.io/v1`. It is needed only if several groups have the kind.")
	namespace := b.Word("namespace", "The namespace, or `\"*\"` for all. It is required for a kind that has namespaces, and refused for any other.").
		Check(func(name string) error {
			if name == allNamespaces {
				return nil
			}
			return connection.IsKubernetesName(name)
		})
	name := b.Word("name", "The name of one object. With neither `name` nor `selector`, all objects of the kind are selected.").
		Check(func(name string) error {
			if len(content.IsPathSegmentName(name)) > 0 || strings.Contains(name, "*") {
				return errors.New("must be one object's name, with no kind, namespace or wildcard. To select several, use selector")
			}
			return nil
		})
	selector := connection.ReadLabelSelector(b, "Selects all objects with these labels, in place of `name`.")
	least := b.Int("min_count", "The fewest objects that must be selected. Every selected object must pass, however many there are.",
		0, args.NoLimit).Default(1)
	most := b.Int("max_count", "The most objects that may be selected. By default there is no limit.", 0, args.NoLimit)
	exists := b.Bool("exists", "Set it to `false` to wait until no such object is left. The kind and the namespace must still exist.").Default(true)
	ready := b.Bool("ready", "Whether each object must be ready, by its kind's rule in the [Kubernetes guide](../guides/kubernetes.md). "+
		"Defaults to `true`, or to `false` with a `condition` or `json` block. With `false`, readiness is not examined.")
	conditions := args.Many(b, "condition", "A condition that each object must have in `status.conditions`. "+
		"One that was written for an earlier generation of the object does not count.", readCondition)
	assertions := args.Many(b, "json", "An assertion on each object's JSON, as `kubectl get --output json` prints it.", match.ReadJSON)
	captures := args.Many(b, "capture", "Puts a value from the object into the result `values`. The check waits until there is one.",
		func(b *args.Block) capture { return readCapture(b, kind.Value, captured) })

	block := &objectBlock{
		kind: kind.Value, apiVersion: apiVersion.Value, namespace: namespace.Value, name: name.Value, selector: selector.Value,
		least: least.Value, most: most.Or(args.NoLimit),
		ready: ready.Or(args.AllAbsent(conditions, assertions)), conditions: conditions.Value, json: assertions.Value, captures: captures.Value,
	}
	block.subject = block.describe(b)
	if name.Given() {
		args.Forbid("with name", selector)
		if least.Value > 1 && namespace.Known() && namespace.Value != allNamespaces {
			least.Reject("cannot be above 1 with name, which selects one object.")
		}
	}
	switch {
	case exists.Given() && !exists.Value:
		args.Forbid("with exists = false", least, most, ready, conditions, assertions, captures)
		block.least, block.most = 0, 0
	case most.Given() && most.Value == 0 && least.Or(0) == 0:
		args.Forbid("with max_count = 0", ready, conditions, assertions, captures)
		if exists.Given() {
			exists.Reject("cannot be true with max_count = 0.")
		}
		block.least = 0
	case least.Given() && most.Given() && least.Value > most.Value:
		least.Reject("must not be above max_count.")
	case least.Given() && least.Value == 0 && most.Absent():
		least.Reject("can be 0 only with max_count, or a selector that selects nothing would pass. To wait until none is left, set exists = false.")
	}
	if common, err := api.CommonKinds().Find(kind.Value, apiVersion.Value); err == nil && namespace.Known() && apiVersion.Known() {
		if fault := block.scopeFault(common); fault != "" {
			namespace.Reject(fault + ".")
		}
	}
	return block
}

func readCondition(b *args.Block) wantedCondition {
	return wantedCondition{
		conditionType: b.Word("type", "The condition's type, such as `Ready` or `Synced`.").Required().Value,
		status:        b.Choice("status", "The status that it must have.", "True", "False", "Unknown").Default("True").Value,
	}
}

func (o *objectBlock) describe(b *args.Block) string {
	if b.Sensitive() {
		return fmt.Sprintf("%s (object %d)", o.kind, b.Position())
	}
	if o.name != "" {
		return o.kind + " " + strings.TrimPrefix(o.namespace+"/"+o.name, "/")
	}
	subject := "every " + o.kind
	if o.selector != nil {
		subject = o.kind + " with " + o.selector.String()
	}
	if o.namespace != "" && o.namespace != allNamespaces {
		subject += " in " + o.namespace
	}
	return subject
}

// scopeFault continues "namespace ...", if that argument does not suit the resource.
func (o *objectBlock) scopeFault(resource api.Resource) string {
	switch {
	case resource.Namespaced && o.namespace == "":
		return fmt.Sprintf(`is required for the kind %s. For all namespaces, use "*"`, resource.Kind)
	case !resource.Namespaced && o.namespace != "" && o.namespace != allNamespaces:
		return fmt.Sprintf("cannot be used with the kind %s, which has none", resource.Kind)
	}
	return ""
}

// selection returns what the block asks of a cluster.
func (o *objectBlock) selection(catalog api.Catalog) (selection, error) {
	resource, err := catalog.Find(o.kind, o.apiVersion)
	if err != nil {
		return selection{}, err
	}
	if fault := o.scopeFault(resource); fault != "" {
		return selection{}, verdict.GiveUp("namespace "+fault, "")
	}
	return newSelection(resource, strings.TrimPrefix(o.namespace, allNamespaces), o.name, o.selector), nil
}

func (o *objectBlock) judgeCount(count int) verdict.Finding {
	want := fmt.Sprint("at least ", o.least)
	switch {
	case o.most == 0:
		want = "none"
	case o.name != "" && o.least == 1 && count == 0:
		want = "one"
	case count > o.most:
		want = fmt.Sprint("at most ", o.most)
	}
	if count == 0 {
		return verdict.Judge(o.subject, o.least == 0, want, "none")
	}
	return verdict.Judge(o.subject, o.least <= count && count <= o.most, want, fmt.Sprint(count))
}
