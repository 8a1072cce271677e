package settings

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"go.yaml.in/yaml/v3"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// node is a part of a nested document.
type node interface {
	// members returns those of a table or, named by their indexes, of a list.
	members() (all []member, isList bool, _ error)
	value() (Value, error)
}

type member struct {
	name string
	node node
}

// maxVisits bounds a search through aliases, which can multiply a document.
const maxVisits = 1000

// descend returns the values at a dotted path. A name may hold dots itself, so
// "a.b" is found both as one name and as two.
func descend(root node, path string) (values []Value, _ error) {
	for queue, visits := []member{{path, root}}, 0; len(queue) > 0; queue, visits = queue[1:], visits+1 {
		path := queue[0].name
		members, isList, err := queue[0].node.members()
		first, _, _ := strings.Cut(path, ".")
		switch {
		case err != nil:
			return nil, err
		case visits > maxVisits:
			return nil, errors.New("the key leads to more than 1,000 places in the file")
		case isList && len(members) > 0 && strings.Trim(first, "0123456789") != "":
			return nil, verdict.Advise("the key leads into a list", `Give the item's index, from 0, as in "servers.0.port".`)
		}
		entered := map[string]bool{}
		for _, m := range members {
			if rest, within := strings.CutPrefix(path, m.name+"."); within {
				if entered[m.name] {
					return nil, verdict.Advise("a table that leads to it is set more than once", "Keep one of them.")
				}
				entered[m.name] = true
				queue = append(queue, member{rest, m.node})
			} else if m.name == path {
				value, err := m.node.value()
				if err != nil {
					return nil, err
				}
				values = append(values, value)
			} else if strings.HasPrefix(m.name, path+".") {
				return nil, verdict.Advise("the key is only the beginning of a name in the file", "Give the whole name.")
			}
		}
	}
	return values, nil
}

// encode writes a decoded value as Terraform's jsonencode would.
func encode(decoded any) (Value, error) {
	text, err := json.Marshal(decoded)
	if err != nil {
		return Value{}, errors.New("its value cannot be written as JSON")
	}
	var plain string
	if text[0] == '"' && json.Unmarshal(text, &plain) == nil {
		return Value{Text: plain}, nil
	}
	return Value{Text: string(text), Number: strings.IndexByte("-0123456789", text[0]) >= 0}, nil
}

// jsonNode is valid JSON. It is decoded a level at a time, so that a name that is there twice is seen.
type jsonNode json.RawMessage

func findJSON(text, _, key string) ([]Value, error) {
	var whole json.RawMessage
	err := json.Unmarshal([]byte(text), &whole)
	if invalid, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, syntaxError(1 + strings.Count(text[:max(0, invalid.Offset-1)], "\n"))
	}
	return descend(jsonNode(whole), key)
}

func (n jsonNode) members() (all []member, isList bool, _ error) {
	decoder := json.NewDecoder(bytes.NewReader(n))
	opening, _ := decoder.Token()
	if isList = opening == json.Delim('['); !isList && opening != json.Delim('{') {
		return nil, false, nil
	}
	for decoder.More() {
		var name json.Token = len(all)
		if !isList {
			name, _ = decoder.Token()
		}
		var raw json.RawMessage
		if decoder.Decode(&raw) != nil {
			return nil, false, syntaxError(0)
		}
		all = append(all, member{fmt.Sprint(name), jsonNode(raw)})
	}
	return all, isList, nil
}

func (n jsonNode) value() (Value, error) {
	decoder := json.NewDecoder(bytes.NewReader(n))
	decoder.UseNumber()
	var decoded any
	if decoder.Decode(&decoded) != nil {
		return Value{}, syntaxError(0)
	}
	return encode(decoded)
}

type yamlNode struct{ *yaml.Node }

func findYAML(text, _, key string) (values []Value, _ error) {
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return values, nil
		} else if err != nil {
			return nil, yamlFault(err)
		}
		root := yamlNode{document.Content[0]}
		if root.Kind == yaml.ScalarNode && root.ShortTag() != "!!null" { // Most other formats are one long text to YAML.
			return nil, syntaxError(root.Line)
		}
		found, err := descend(root, key)
		if err != nil {
			return nil, err
		}
		values = append(values, found...)
	}
}

func yamlFault(err error) error {
	var line int
	_, rest, _ := strings.Cut(err.Error(), "line ")
	_, _ = fmt.Sscan(strings.Replace(rest, ":", " ", 1), &line) // Not every fault has one.
	if strings.Contains(rest, "already defined") {
		return verdict.Advise("a key is set more than once"+onLines(line), "YAML does not allow that. Keep one of them.")
	}
	return syntaxError(line)
}

func (n yamlNode) resolved() *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n.Node
}

// maxYAMLKeys bounds the library's search for repeated keys, which is quadratic.
const maxYAMLKeys = 10_000

func (n yamlNode) members() (all []member, isList bool, _ error) {
	self := n.resolved()
	if self.Kind == yaml.SequenceNode {
		for i, item := range self.Content {
			all = append(all, member{strconv.Itoa(i), yamlNode{item}})
		}
	}
	if self.Kind != yaml.MappingNode {
		return all, self.Kind == yaml.SequenceNode, nil
	}
	if len(self.Content) > 2*maxYAMLKeys {
		return nil, false, errors.New("a mapping in the file has more than 10,000 keys")
	}
	var byName map[string]yaml.Node // Decoding applies merge keys.
	if err := self.Decode(&byName); err != nil {
		return nil, false, yamlFault(err)
	}
	for name, child := range byName {
		all = append(all, member{name, yamlNode{&child}})
	}
	return all, false, nil
}

// value keeps a scalar as it is written, since versions of YAML disagree on words such as "no" and "010".
func (n yamlNode) value() (Value, error) {
	self := n.resolved()
	value := Value{Text: self.Value, Line: self.Line}
	switch tag := self.ShortTag(); {
	case self.Kind != yaml.ScalarNode:
		var decoded any
		if err := self.Decode(&decoded); err != nil {
			return Value{}, yamlFault(err)
		}
		return encode(decoded)
	case tag == "!!null":
		value.Text = "null"
	case tag == "!!bool":
		value.Text = strings.ToLower(value.Text)
	case tag == "!!int" || tag == "!!float":
		value.Number = len(value.Text) < 2 || value.Text[0] != '0' || value.Text[1] == '.'
	}
	return value, nil
}

// tomlNode holds what the library decoded.
type tomlNode struct{ decoded any }

func findTOML(text, _, key string) ([]Value, error) {
	var document map[string]any
	err := toml.Unmarshal([]byte(text), &document)
	if invalid, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := invalid.Position()
		return nil, syntaxError(line)
	} else if err != nil {
		return nil, syntaxError(0)
	}
	return descend(tomlNode{document}, key)
}

func (n tomlNode) members() (all []member, isList bool, _ error) {
	switch decoded := n.decoded.(type) {
	case map[string]any:
		for name, child := range decoded {
			all = append(all, member{name, tomlNode{child}})
		}
	case []any:
		for i, item := range decoded {
			all = append(all, member{strconv.Itoa(i), tomlNode{item}})
		}
		isList = true
	}
	return all, isList, nil
}

func (n tomlNode) value() (Value, error) { return encode(n.decoded) }
