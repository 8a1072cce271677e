package facts

import (
	_ "embed"
	"errors"
	"fmt"
	"strings"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

//go:embed scripts/initscripts.sh
var initScriptsScript string

var missingService = Service{Missing: true, Running: stateOf(false, noSuchService), Enabled: stateOf(false, noSuchService)}

func startsAtBoot(test record) State {
	switch test.status {
	case 0:
		return stateOf(true, "enabled")
	case 1:
		return stateOf(false, "disabled")
	}
	return State{Err: errors.New("the init system did not say what starts it")}
}

func readOpenRC(r *reply) (Service, error) {
	exists, status, enabled := r.next(), r.next(), r.next()
	switch {
	case exists.status == 1 && exists.text == "", exists.status == 255 && exists.text == "":
		return missingService, nil
	case exists.status != 0:
		return Service{}, exists.failure("rc-service")
	}
	service := Service{Enabled: startsAtBoot(enabled)}
	_, word, found := strings.Cut(status.text, "status: ")
	word, _, _ = strings.Cut(word, "\n")
	switch {
	case !found:
		service.Running.Err = status.failure("rc-service")
	case word == "started" && status.status == 0:
		service.Running = stateOf(true, word)
	case word == "stopped", word == "crashed":
		service.Running = stateOf(false, word)
	default:
		service.Running.Text = word
	}
	return service, nil
}

var errUnknownInit = verdict.Advise("the host was not booted by systemd, OpenRC or SysV init", "Use a process or command block.")

// readSysV asks a script wherever there is one, as in a container. That a script
// or link is missing means something only if SysV init is in charge.
func readSysV(r reply) []answer[Service] {
	root, inCharge := r.next().text == "0\n", r.next().status == 0
	return each(r.keys, func(string) (Service, error) {
		if exists := r.next(); exists.status != 0 {
			if r.next(); exists.status == 1 && inCharge {
				return missingService, nil
			}
			return Service{}, errUnknownInit
		}
		service := Service{Running: scriptStatus(r.next(), root), Enabled: startsAtBoot(r.next())}
		if !inCharge {
			service.Enabled = State{Err: errUnknownInit}
		}
		return service, nil
	})
}

// scriptStatus reads the exit statuses of the LSB. A script with no "status" uses
// the same ones for its usage, and one whose program is gone silently gives 0.
func scriptStatus(output record, root bool) State {
	said := strings.ToLower(strings.TrimSpace(output.text))
	switch {
	case said == "", strings.Contains(said, "usage"):
		return State{Err: verdict.Advise("the init script reports no status", "Use a process block.")}
	case output.status == 0 && !strings.Contains(said, "not running") && !strings.Contains(said, "stopped"):
		return stateOf(true, "running")
	case !root:
		return State{Err: verdict.Advise("the init script does not say that it runs, but only root may be able to see that", sudoHint)}
	case 1 <= output.status && output.status <= 3:
		return stateOf(false, fmt.Sprintf("not running (status %d)", output.status))
	}
	return State{Err: output.failure("the init script")}
}
