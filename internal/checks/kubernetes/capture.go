package kubernetes

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/match"
	api "github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/kubernetes"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

type capture struct {
	name string
	path match.Path
}

func readCapture(b *args.Block, kind string, taken map[string]bool) capture {
	name := b.Word("name", "The value's key in `values`.").Required()
	path := match.ReadPath(b, "json_path", "A JSONPath (RFC 9535) that selects one value, such as `$.status.loadBalancer.ingress[0].hostname`. "+
		"A string is captured as it is, and any other value as JSON. A Secret's data cannot be captured.").Required()
	if name.Given() {
		if taken[name.Value] {
			name.Reject("is already the name of another capture.")
		}
		taken[name.Value] = true
	}
	// This only gives the news early. What keeps the data out is withoutSecretData.
	if path.Given() && strings.EqualFold(strings.TrimSuffix(kind, "s"), "Secret") {
		if text := strings.TrimLeft(path.Value.Or(""), `$.['"`); strings.HasPrefix(text, "data") || strings.HasPrefix(text, "stringData") {
			path.Reject("selects a Secret's data, which is never captured, since values is stored in state.")
		}
	}
	return capture{name: name.Value, path: path.Value}
}

type jsonObject = map[string]match.Value

// document returns an object as kubectl prints it.
func document(resource api.Resource, object *api.Object) (jsonObject, error) {
	value, err := match.Decode(string(object.JSON))
	fields, ok := value.(jsonObject)
	if !ok {
		return nil, fmt.Errorf("the object cannot be read: %w", err)
	}
	fields["kind"], fields["apiVersion"] = resource.Kind, resource.APIVersion()
	return fields, nil
}

func isSecret(resource api.Resource) bool { return resource.Group == "" && resource.Kind == "Secret" }

// withoutSecretData also drops the annotations, in which kubectl and other tools keep a copy of the data.
func withoutSecretData(secret jsonObject) jsonObject {
	metadata, _ := secret["metadata"].(jsonObject)
	metadata = maps.Clone(metadata)
	delete(metadata, "annotations")
	return jsonObject{"apiVersion": secret["apiVersion"], "kind": secret["kind"], "type": secret["type"], "metadata": metadata}
}

// find returns the one value that the objects have at the path.
func (c capture) find(subject string, resource api.Resource, objects []*api.Object) (string, verdict.Finding) {
	subject += " capture " + c.name
	var texts []string
	for _, object := range objects {
		fields, err := document(resource, object)
		if err != nil {
			return "", verdict.Undecided(subject, err)
		}
		if isSecret(resource) {
			fields = withoutSecretData(fields)
		}
		values, err := c.path.Select(fields)
		if err != nil {
			return "", verdict.Undecided(subject, err)
		}
		values = slices.DeleteFunc(values, isBlank)
		if len(values) == 0 {
			texts = nil
			break
		}
		for _, value := range values {
			texts = append(texts, match.Text(value))
		}
	}
	slices.Sort(texts)
	switch texts = slices.Compact(texts); {
	case len(texts) == 1:
		return texts[0], verdict.Finding{Subject: subject, Outcome: verdict.Holds}
	case len(texts) > 1:
		return "", verdict.Judge(subject, false, "one value", fmt.Sprintf("%d different ones", len(texts))).
			WithHint("A capture needs one value. Select one object by its name, and one item of a list with an index such as [0].")
	case isSecret(resource) && len(objects) > 0:
		return "", verdict.Failed(subject, errors.New("nothing is at that path, and a Secret's data and annotations are never captured"))
	}
	return "", verdict.Judge(subject, false, "a value at "+c.path.Or("json_path"), "none")
}

// isBlank reports whether a value only holds the place of one to come, as a Service's "loadBalancer": {} does.
func isBlank(value match.Value) bool {
	return slices.Contains([]string{"null", `""`, "{}", "[]"}, match.Encode(value))
}
