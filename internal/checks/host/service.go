package host

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/checks/host/facts"
)

var (
	checkServiceName = nameRule(`(-\.|[A-Za-z0-9_:\\])[A-Za-z0-9_:\\.-]*(@[A-Za-z0-9_:\\-][A-Za-z0-9_:\\.@-]*)?`,
		`must be one service's name, with no wildcard, slash or space. A template needs its instance, as in "getty@tty1"`)
	checkPropertyName = nameRule(`[A-Za-z][A-Za-z0-9]*`, "is no property")
)

// maxServiceName leaves room for ".service".
const maxServiceName = maxHostName - len(".service")

func readServiceBlock(b *args.Block, q *facts.Query) factBlock {
	name := b.Word("name", "The service's name. Under systemd it may be any unit's, such as `fstrim.timer`.").Required().Check(checkServiceName).Check(func(name string) error {
		if len(name) > maxServiceName {
			return errors.New("is longer than a unit's name can be")
		}
		return nil
	})
	running := b.Bool("running", "Whether it must run. One that is starting or stopping satisfies neither value. "+
		"Nor does a unit that is `active (exited)` and so runs nothing, unless `properties` has `SubState = \"exited\"`.").Default(true)
	enabled := b.Bool("enabled", "Whether it must be enabled to start at boot; `enabled-runtime` is not. Of a `static` or `disabled` unit that others start, such as its socket, it cannot be told.")
	properties := args.CheckEntries(b.Map("properties", "Exact values of systemd's properties, as `systemctl show` prints them: `{ User = \"app\", Restart = \"always\" }`. Messages do not quote variables, commands or credentials."), func(key, _ string) error {
		if checkPropertyName(key) != nil {
			return fmt.Errorf("has the key %q, but a property's name is letters and digits, such as MainPID", key)
		}
		return nil
	})

	keys := slices.Sorted(maps.Keys(properties.Value))
	fact := q.Service(name.Value, keys)
	return factBlock{named("service", name.Value), func(in judging) {
		service, known := learn(in, fact)
		if !known {
			return
		}
		switch {
		case service.Exited && running.Value:
			in.advise(strings.TrimSpace(properties.Value["SubState"]) == "exited", "running", service.Running.Text,
				`A unit that is "active (exited)" runs nothing. If it is meant to exit, add properties = { SubState = "exited" }.`)
		case service.Trigger != "" && running.Value:
			in.advise(false, "running", service.Running.Text, fmt.Sprintf("It is started on demand. If that is enough, assert name = %q.", service.Trigger))
		case !in.state(service.Running, running.Value, "running", "stopped") && service.Missing:
			return
		}
		if enabled.Given() {
			in.about("enabled").state(service.Enabled, enabled.Value, "enabled", "disabled")
		}
		for _, key := range keys {
			judgeUnitProperty(in.about(key), service, key, strings.TrimSpace(properties.Value[key]))
		}
	}}
}

// secretProperty matches those that hold variables, commands, credentials or input.
var secretProperty = regexp.MustCompile(`^(Environment$|Exec(Condition|Start|Reload|Stop|Mount|Remount)|SetCredential|StandardInput(Data|Text)$|Options$|What$)`)

func judgeUnitProperty(in judging, service facts.Service, key, want string) {
	switch got, has := service.Properties[key]; {
	case service.Missing: // systemd gives defaults for a unit that it does not know.
		in.judge(false, "a value", "no such service")
	case service.Properties == nil:
		in.told(errors.New("only systemd has properties"))
	case !has:
		in.advise(false, "a value", "no such property", "Write a property's name as systemctl show prints it: RestartSec, for one, is RestartUSec there.")
	default:
		in.equal(want, got, secretProperty.MatchString(key))
	}
}
