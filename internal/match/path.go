package match

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/theory/jsonpath"
	"github.com/theory/jsonpath/registry"
	"github.com/theory/jsonpath/spec"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// Path is a valid RFC 9535 JSONPath. It is safe for concurrent use.
type Path struct {
	source    string
	sensitive bool
}

// ReadPath reads an argument that holds a path.
func ReadPath(b *args.Block, name, doc string) args.Arg[Path] {
	return args.Parse(b.Word(name, doc), func(source string) (Path, error) {
		if _, err := new(meter).parse(source); err != nil {
			return Path{}, fmt.Errorf(`is not an RFC 9535 JSONPath, such as "$.status" or "$['content-type']": %s`,
				strings.TrimPrefix(err.Error(), "jsonpath: "))
		}
		return Path{source: source, sensitive: b.Sensitive()}, nil
	})
}

// Or returns the path as a message may show it: in a sensitive check, the other name.
func (p Path) Or(name string) string {
	if p.sensitive {
		return name
	}
	return p.source
}

// Select returns the values at the path. An error means that it could not be told.
func (p Path) Select(document Value) (selected []Value, err error) {
	err = p.examine(document, func(values []Value, _ *meter) { selected = values })
	return selected, err
}

// examine selects values and passes them to use, all within one allowance of work.
func (p Path) examine(document Value, use func([]Value, *meter)) (err error) {
	work := new(meter)
	path, err := work.parse(p.source)
	if err != nil {
		return err
	}
	defer func() {
		if work.spent > maxSteps {
			_ = recover()
			err = verdict.Advise("the path takes more than 5 million steps on this document",
				"Name the keys that lead to the values, in place of .. or a filter within a filter.")
		}
	}()
	use(path.Select(document), work)
	return nil
}

// What the work of a path costs. A step is about that of visiting one value.
const (
	maxSteps       = 5_000_000
	descendantCost = 8  // The library copies such a result once for each level above it.
	patternCost    = 25 // It compiles a filter's pattern at each use.
	conditionCost  = 4
	bytesPerStep   = 16
)

// meter counts the work of one use of a path. The library can be neither
// cancelled nor bounded, so its selectors are wrapped, and a panic stops it.
type meter struct{ spent int }

func (m *meter) charge(steps int) {
	if m.spent += steps; m.spent > maxSteps {
		panic("out of steps")
	}
}

func (m *meter) parse(source string) (*jsonpath.Path, error) {
	path, err := jsonpath.NewParser(jsonpath.WithRegistry(m.functions())).Parse(source)
	if err == nil {
		m.attach(path.Query())
	}
	return path, err
}

type meteredSelector struct {
	spec.Selector
	meter      *meter
	resultCost int
}

func (s meteredSelector) Select(current, root Value) []Value {
	if _, filters := s.Selector.(*spec.FilterSelector); filters {
		s.meter.charge(size(current))
	}
	selected := s.Selector.Select(current, root)
	s.meter.charge(1 + s.resultCost*len(selected))
	return selected
}

// attach meters a query, or the queries within a filter's expression.
func (m *meter) attach(part fmt.Stringer) {
	switch part := part.(type) {
	case *spec.PathQuery:
		for _, segment := range part.Segments() {
			for i, selector := range segment.Selectors() {
				m.attach(selector)
				metered := meteredSelector{Selector: selector, meter: m, resultCost: 1}
				if segment.IsDescendant() {
					metered.resultCost = descendantCost
				}
				segment.Selectors()[i] = metered
			}
		}
	case spec.LogicalOr:
		for _, all := range part {
			for _, expression := range all {
				m.attach(expression)
			}
		}
	case *spec.FilterSelector:
		m.attach(part.LogicalOr)
	case *spec.ParenExpr:
		m.attach(part.LogicalOr)
	case *spec.NotParenExpr:
		m.attach(part.LogicalOr)
	case *spec.ExistExpr:
		m.attach(part.PathQuery)
	case *spec.NonExistExpr:
		m.attach(part.PathQuery)
	}
}

// functions returns the library's, metered. The queries among a function's
// arguments can be reached only while they are validated.
func (m *meter) functions() *registry.Registry {
	functions := registry.New()
	mendPatternFunctions(functions)
	for name, cost := range map[string]int{"length": 1, "count": 1, "value": 1, "match": patternCost, "search": patternCost} {
		plain := *functions.Get(name)
		validate := func(arguments []spec.FuncExprArg) error {
			for _, argument := range arguments {
				m.attach(argument)
			}
			return plain.Validate(arguments)
		}
		*functions.Get(name) = *spec.Extension(name, plain.ReturnType(), validate, func(arguments []spec.PathValue) spec.PathValue {
			m.charge(cost)
			for _, argument := range arguments {
				text, _ := stringIn(argument)
				m.charge(len(text) / bytesPerStep)
			}
			return plain.Evaluate(arguments)
		})
	}
	return functions
}

// mendPatternFunctions replaces match() and search(). The library's match() anchors
// only the outer ends of "a|b". Both take a broken pattern for one that nothing
// fits, on which exists = false would always pass.
func mendPatternFunctions(functions *registry.Registry) {
	search := *functions.Get("search")
	validate := func(arguments []spec.FuncExprArg) error {
		if err := search.Validate(arguments); err != nil {
			return err
		}
		if literal, ok := arguments[1].(*spec.LiteralArg); ok {
			pattern, isString := literal.Value().(string)
			if _, err := regexp.Compile(pattern); err != nil || !isString {
				return errors.New("needs a valid RE2 pattern")
			}
		}
		return nil
	}
	for name, frame := range map[string]string{"match": `\A(?:%s)\z`, "search": "%s"} {
		*functions.Get(name) = *spec.Extension(name, spec.FuncLogical, validate, func(values []spec.PathValue) spec.PathValue {
			if pattern, isString := stringIn(values[1]); isString {
				return search.Evaluate([]spec.PathValue{values[0], spec.Value(fmt.Sprintf(frame, pattern))})
			}
			return spec.LogicalFalse
		})
	}
}

func stringIn(argument spec.PathValue) (text string, isString bool) {
	if value, ok := argument.(*spec.ValueType); ok && value != nil {
		text, isString = value.Value().(string)
	}
	return text, isString
}
