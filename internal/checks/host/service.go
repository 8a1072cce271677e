package host

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/checks/host/facts"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

var (
	checkServiceName = nameRule(`(-\.|[A-Za-z0-9_:\\])[A-Za-z0-9_:\\.-]*(@[A-Za-z0-9_:\\-][A-Za-z0-9_:\\.@-]*)?`,
		`must be one service's name, with no wildcard, slash or space. A template needs its instance, as in "getty@tty1"`)
	checkPropertyName = nameRule(`[A-Za-z][A-Za-z0-9]*`, "is no property")
)

var typesWithoutInstances = []string{".automount", ".device", ".mount", ".scope", ".slice", ".swap"}

// maxServiceName leaves room for ".service".
const maxServiceName = maxHostName - len(".service")

// A unit that systemd has restarted must stay up for longer, the more often that has happened.
const (
	probationPerRestart = 10 * time.Second
	countedRestarts     = 6
)

type serviceBlock struct {
	running    bool
	enabled    args.Arg[bool]
	properties map[string]string
	keys       []string // Of properties, in order.
	service    facts.Fact[facts.Service]
}

func readServiceBlock(b *args.Block, q *facts.Query) factBlock {
	name := b.Word("name", "The service's name. With systemd it may be the name of any unit, such as `fstrim.timer`.").
		Required().Check(checkServiceName).Check(func(name string) error {
		if len(name) > maxServiceName {
			return errors.New("is longer than a unit's name can be")
		}
		// systemctl would fail for every other unit too.
		if strings.Contains(name, "@") && slices.Contains(typesWithoutInstances, path.Ext(name)) {
			return errors.New("has an @, but a unit of this type has no instances")
		}
		return nil
	})
	running := b.Bool("running", "Whether the service must be running. With `false`, it must be stopped or not exist, "+
		"and if the check has seen it running, it must stay stopped for 15 seconds. While it is starting, "+
		"stopping or waiting to restart, the check keeps waiting. After systemd has restarted it automatically, it must stay up for 10 seconds "+
		"per restart, a minute at most. A unit that is `active (exited)`, or a timer that will never fire again, does not count as running; "+
		"to accept one, set `SubState` in `properties` to `exited` or `elapsed`.").Default(true)
	enabled := b.Bool("enabled", "Whether the service must start at boot. With systemd, that means that the default target pulls it in, "+
		"directly or through other units. For a service that is only started on demand, check its socket or timer instead.")
	properties := args.CheckEntries(b.Map("properties", "Exact values of systemd properties, as `systemctl show` prints them, such as "+
		"`{ User = \"app\", Restart = \"always\" }`. Messages never quote environment variables, commands or credentials."),
		func(key, _ string) error {
			if checkPropertyName(key) != nil {
				return fmt.Errorf("has the key %q, but a property's name is letters and digits, such as MainPID", key)
			}
			return nil
		})

	s := serviceBlock{running: running.Value, enabled: enabled, properties: properties.Value, keys: slices.Sorted(maps.Keys(properties.Value))}
	s.service = q.Service(name.Value, enabled.Given(), s.keys)
	return factBlock{named("service", name.Value), steady(activity(running.Value), s.judge)}
}

func (s serviceBlock) judge(in judging) {
	service, known := learn(in, s.service)
	if !known {
		return
	}
	if service.Missing && service.Running.No {
		in.absent()
	}
	if s.running {
		s.judgeRunning(in, service)
	} else {
		in.state(service.Running, false, "running", "stopped")
	}
	if service.Missing && !verdict.AllHold(in.attempt.Findings) {
		return
	}
	if s.enabled.Given() {
		in.about("enabled").state(service.Enabled, s.enabled.Value, "enabled", "disabled")
	}
	for _, key := range s.keys {
		judgeUnitProperty(in.about(key), service, key, strings.TrimSpace(s.properties[key]))
	}
}

func (s serviceBlock) judgeRunning(in judging, service facts.Service) {
	probation := probationPerRestart * time.Duration(min(service.Restarts, countedRestarts))
	switch {
	case service.Idle != "":
		in.advise(strings.TrimSpace(s.properties["SubState"]) == service.Idle, "running", service.Running.Text, fmt.Sprintf(
			"A unit that is %q will do nothing more. If that is intended, add properties = { SubState = %q }.", service.Running.Text, service.Idle))
	case service.Trigger != "":
		in.advise(false, "running", service.Running.Text,
			fmt.Sprintf("It is started on demand. If that is enough, assert name = %q.", service.Trigger))
	case !in.state(service.Running, true, "running", "stopped"):
	case service.Uptime < probation:
		remembered[history](in).instances = nil // The probation makes up for the restart.
		in.advise(false, "running for "+strconv.Itoa(int(probation.Seconds()))+"s since its last restart", "recently restarted by systemd",
			"A service that systemd has restarted may be crashing again and again. See its log with journalctl -u.")
	case service.Instance != "":
		judgeSameInstance(in, []string{service.Instance})
	}
}

// secretProperty matches those that hold variables, commands, credentials or input.
var secretProperty = regexp.MustCompile(`^(Environment$|Exec(Condition|Start|Reload|Stop|Mount|Remount)|` +
	`SetCredential|StandardInput(Data|Text)$|Options$|What$)`)

func judgeUnitProperty(in judging, service facts.Service, key, want string) {
	switch got, has := service.Properties[key]; {
	case service.Missing: // systemd gives defaults for a unit that it does not know.
		in.judge(false, "a value", "no such service")
	case service.Properties == nil:
		in.told(errors.New("only systemd has properties"))
	case !has:
		in.advise(false, "a value", "no such property",
			"Write a property's name as systemctl show prints it: RestartSec, for one, is RestartUSec there.")
	default:
		in.equal(want, got, secretProperty.MatchString(key))
	}
}
