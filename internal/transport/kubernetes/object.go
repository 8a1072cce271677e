package kubernetes

import (
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"sync"
	"time"
)

// Object is one version of an object of any kind. It never changes.
type Object struct {
	Metadata Metadata
	JSON     []byte // In a list, the API server may leave out kind and apiVersion.

	decoded sync.Map
}

// Metadata is what all objects have.
type Metadata struct {
	Name, Namespace, UID, ResourceVersion string
	Generation                            int64
	Labels                                map[string]string
	DeletionTimestamp                     *time.Time
	OwnerReferences                       []Reference
}

// Reference names another object.
type Reference struct{ Kind, Name, UID string }

// UnmarshalJSON keeps the text, and reads the metadata.
func (o *Object) UnmarshalJSON(text []byte) error {
	o.JSON = append([]byte(nil), text...)
	return json.Unmarshal(text, &struct{ Metadata *Metadata }{&o.Metadata})
}

// Deleting reports whether the object is on its way out.
func (o *Object) Deleting() bool { return o.Metadata.DeletionTimestamp != nil }

// Name returns the object's name, after any namespace.
func (o *Object) Name() string {
	return strings.TrimPrefix(o.Metadata.Namespace+"/"+o.Metadata.Name, "/")
}

// As returns the object decoded into a struct, which must not be changed. A waiting check judges
// the same objects many times a second, so each is decoded once.
func As[T any](o *Object) (*T, error) {
	stored, _ := o.decoded.Load(reflect.TypeFor[T]())
	if value, ok := stored.(*T); ok {
		return value, nil
	}
	value := new(T)
	if json.Unmarshal(o.JSON, value) != nil {
		return nil, errors.New("the object's fields do not have the usual types")
	}
	o.decoded.Store(reflect.TypeFor[T](), value)
	return value, nil
}

// Condition is an item of status.conditions.
type Condition struct {
	Type, Status, Reason, Message string
	ObservedGeneration            Generation
	LastTransitionTime            lenientTime
}

// lenientTime is zero for a timestamp that an operator wrote in a form of its own.
type lenientTime struct{ time.Time }

func (t *lenientTime) UnmarshalJSON(text []byte) error {
	_ = t.Time.UnmarshalJSON(text)
	return nil
}

// Explanation returns the reason and message, if any, to follow a statement about the condition.
func (c Condition) Explanation() string {
	text := strings.Trim(c.Reason+": "+c.Message, ": ")
	if text == "" {
		return ""
	}
	return " (" + text + ")"
}

// Conditions are an object's status.conditions.
type Conditions []Condition

// Get returns a condition of a built-in kind, or the zero value.
func (c Conditions) Get(conditionType string) Condition {
	for _, condition := range c {
		if condition.Type == conditionType {
			return condition
		}
	}
	return Condition{}
}

// IsTrue reports whether a condition is there, and true.
func (c Conditions) IsTrue(conditionType string) bool { return c.Get(conditionType).Status == "True" }

// Generation is an observedGeneration, which some controllers write as a string and others leave out.
type Generation struct {
	Number   int64
	Reported bool
}

// UnmarshalJSON takes what is no number, such as a hash, as generation 0, which is never current.
func (g *Generation) UnmarshalJSON(text []byte) error {
	g.Reported = string(text) != "null"
	_ = json.Unmarshal([]byte(strings.Trim(string(text), `"`)), &g.Number)
	return nil
}

// Behind reports whether the generation is reported, and older than the object.
func (g Generation) Behind(o *Object) bool { return g.Reported && g.Number < o.Metadata.Generation }
