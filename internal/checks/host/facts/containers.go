package facts

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// ErrNoEngine says that a host has neither a container engine's program nor its socket.
var ErrNoEngine = errors.New("is not installed")

// Container is what Docker or podman says of one.
type Container struct {
	Status         string // Such as "running", "restarting" or "exited".
	Health         string // Empty without a health check.
	Image, ImageID string
	ExitCode       int
	Restarts       int
	WillRestart    bool // It has a restart policy.
	// Now is the host's time, rounded down.
	Created, Started, Finished, Now time.Time
}

// Container asks "docker" or "podman". Its error may be [ErrMissing] or [ErrNoEngine].
func (q *Query) Container(engine, name string) Fact[Container] {
	return containerTopic.ask(q, engine, name)
}

type inspected struct {
	Name, Image, ImageID string
	Created              time.Time
	Restarts             int
	RestartPolicy        struct{ Name string }
	State                struct {
		Status                string
		ExitCode              int
		StartedAt, FinishedAt time.Time
		Health, Healthcheck   struct{ Status string } // The second is podman 3's name.
	}
}

//go:embed scripts/containers.sh
var containersScript string

var containerTopic = topic[Container]{source: source{function: "inspect_containers", code: containersScript}, read: readContainers}

func readContainers(r reply) ([]answer[Container], error) {
	clock, output := r.next(), r.next()
	if output.status == statusNotFound {
		if r.next().status == 1 {
			return nil, ErrNoEngine
		}
		return nil, notInstalled(r.group)
	}
	seconds, err := strconv.ParseInt(strings.TrimSpace(clock.text), 10, 64)
	if err != nil {
		return nil, clock.failure("date")
	}
	// A name that no container has may be answered with one whose id begins with it.
	byName, answered := map[string]Container{}, 0
	for _, line := range output.lines() {
		var seen inspected
		switch lower := strings.ToLower(line); {
		case json.Unmarshal([]byte(line), &seen) == nil && seen.State.Status != "":
			answered++
			byName[strings.TrimPrefix(seen.Name, "/")] = Container{
				Status: seen.State.Status, Health: cmp.Or(seen.State.Health.Status, seen.State.Healthcheck.Status),
				Image: seen.Image, ImageID: seen.ImageID, ExitCode: seen.State.ExitCode,
				Restarts: seen.Restarts, WillRestart: seen.RestartPolicy.Name != "" && seen.RestartPolicy.Name != "no",
				Created: seen.Created, Started: seen.State.StartedAt, Finished: seen.State.FinishedAt, Now: time.Unix(seconds, 0),
			}
		case strings.HasPrefix(line, "{"): // It holds what health checks printed, so it is not quoted.
			return nil, errGarbled
		case strings.Contains(lower, "no such container") || strings.Contains(lower, "multiple ids found"):
			answered++
		}
	}
	notFound := ErrMissing
	switch {
	case answered == len(r.keys):
	case strings.Contains(strings.ToLower(output.text), "permission denied"):
		notFound = verdict.Advise(r.group+" was denied permission", sudoHint)
	case len(byName) > 0:
		notFound = errGarbled
	default:
		notFound = output.failure(r.group)
	}
	return each(r.keys, func(name string) (Container, error) {
		if container, found := byName[name]; found {
			return container, nil
		}
		return Container{}, notFound
	}), nil
}
