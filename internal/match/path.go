package match

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/theory/jsonpath"
	"github.com/theory/jsonpath/registry"
	"github.com/theory/jsonpath/spec"
)

var pathParser = jsonpath.NewParser(jsonpath.WithRegistry(pathFunctions()))

func parsePath(source string) (*jsonpath.Path, error) {
	path, err := pathParser.Parse(source)
	if err != nil {
		return nil, fmt.Errorf(`is not an RFC 9535 JSONPath, such as "$.status" or "$['content-type']": %s`, strings.TrimPrefix(err.Error(), "jsonpath: "))
	}
	return path, nil
}

// pathFunctions mends the library's match() and search(). Its match() anchors
// only the outer ends of "a|b". Both take a broken pattern for one that nothing
// fits, on which exists = false would always pass.
func pathFunctions() *registry.Registry {
	functions := registry.New()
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
			if value := spec.ValueFrom(values[1]); value != nil {
				if pattern, isString := value.Value().(string); isString {
					return search.Evaluate([]spec.PathValue{values[0], spec.Value(fmt.Sprintf(frame, pattern))})
				}
			}
			return spec.LogicalFalse
		})
	}
	return functions
}
