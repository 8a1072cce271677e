package inventory

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// ConnectionVars are the variables that say how to reach a host, with Ansible's
// other names for them. A target's own would contradict its route.
var ConnectionVars = []string{
	"ansible_host", "ansible_ssh_host", "ansible_port", "ansible_ssh_port", "ansible_user", "ansible_ssh_user",
	"ansible_ssh_common_args", "ansible_host_key_checking", "ansible_ssh_host_key_checking",
	"ansible_control_path", "ansible_control_path_dir",
}

func (w *writer) ansible(targets []Target, logins []login) (string, error) {
	hosts, members := mapping(), map[string]*yaml.Node{}
	for i, target := range targets {
		hosts.Content = append(hosts.Content, word(target.Name), w.hostVars(target, logins[i]))
		for _, group := range slices.Compact(slices.Sorted(slices.Values(target.Groups))) {
			if members[group] == nil {
				members[group] = mapping()
			}
			members[group].Content = append(members[group].Content, word(target.Name), mapping())
		}
	}
	groups := mapping()
	for _, group := range slices.Sorted(maps.Keys(members)) {
		groups.Content = append(groups.Content, word(group), mapping(plain("hosts"), members[group]))
	}

	var out strings.Builder
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if err := encoder.Encode(mapping(plain("all"), mapping(plain("hosts"), hosts, plain("children"), groups))); err != nil {
		return "", err
	}
	err := encoder.Close()
	return out.String(), err
}

func (w *writer) hostVars(target Target, l login) *yaml.Node {
	arguments := l.arguments()
	// Ansible's own name for an open connection leaves out the route, so it would
	// take one private address behind two bastions for one machine.
	route := sha256.Sum256(fmt.Append(nil, l.Address, " ", l.User, " ", arguments))
	vars := mapping(
		plain("ansible_host"), text(l.Address.Host),
		plain("ansible_port"), plain(strconv.Itoa(l.Address.Port)),
		plain("ansible_user"), text(l.User),
		plain("ansible_ssh_common_args"), text(arguments),
		// Turned off in ansible.cfg, as it often is, this would override the arguments.
		plain("ansible_host_key_checking"), plain("true"),
		plain("ansible_ssh_host_key_checking"), plain("true"),
		plain("ansible_control_path"), text("%(directory)s/"+hex.EncodeToString(route[:6])),
	)
	if w.ControlDir != "" {
		vars.Content = append(vars.Content, plain("ansible_control_path_dir"), text(w.ControlDir))
	}
	for _, name := range slices.Sorted(maps.Keys(target.Vars)) {
		vars.Content = append(vars.Content, word(name), text(target.Vars[name]))
	}
	return vars
}

func mapping(pairs ...*yaml.Node) *yaml.Node {
	return &yaml.Node{Kind: yaml.MappingNode, Content: pairs}
}

func plain(value string) *yaml.Node { return &yaml.Node{Kind: yaml.ScalarNode, Value: value} }

// word is quoted, since Ansible's YAML 1.1 takes no, 010 and 1:30 for other things.
func word(value string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Style: yaml.DoubleQuotedStyle, Value: value}
}

var template = regexp.MustCompile(`\{[{%#]|^#jinja2:`)

// text keeps a value from being run as a template. Others go untagged, since
// ansible-inventory shows a tagged one as an object.
func text(value string) *yaml.Node {
	node := word(value)
	if template.MatchString(value) {
		node.Tag = "!unsafe"
	}
	return node
}
