package host

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/checks/host/facts"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// An engine calls a container running from the instant that it starts, also one that is about to crash again.
const (
	leastUptime           = 5 * time.Second
	leastUptimeAfterCrash = 10 * time.Second
	longestUptimeNeeded   = time.Minute
)

var checkContainerName = nameRule(`[A-Za-z0-9][\w.-]*`, "must be one container's name, with no wildcard or slash")

type containerBlock struct {
	running     bool
	healthy     args.Arg[bool]
	image       args.Arg[string]
	maxRestarts args.Arg[int]
	engines     []string
	answers     []facts.Fact[facts.Container] // By engine.
}

func readContainerBlock(b *args.Block, q *facts.Query) factBlock {
	name := b.Word("name", "The container's name, not its id.").Required().Check(checkContainerName).Value
	running := b.Bool("running", "Whether the container must be running. It must have been up for 5 seconds, or for up to a minute if it has "+
		"been restarted automatically. If it has a health check, it must also be healthy, unless `healthy` is set. "+
		"With `false`, it must be stopped or not exist.").Default(true)
	c := &containerBlock{
		running: running.Value,
		healthy: b.Bool("healthy", "Whether its health check must say `healthy`, or `unhealthy`. A container with no health check fails either way."),
		image: b.Word("image", "The image that it was created from, as a name such as `nginx:1.27` or as an id that begins with `sha256:`. "+
			"`docker.io/library/` and `:latest` may be left out."),
		maxRestarts: b.Int("max_restarts", "The greatest number of times that the engine may have restarted it.", 0, args.NoLimit),
		engines:     []string{"docker", "podman"},
	}
	if engine := b.Choice("runtime", "The engine to ask. By default, each one that is installed is asked.", c.engines...); engine.Given() {
		c.engines = []string{engine.Value}
	}
	needPresence(running, c.healthy)
	for _, engine := range c.engines {
		c.answers = append(c.answers, q.Container(engine, name))
	}
	return factBlock{named("container", name), steady(activity(c.running), c.judge)}
}

// look asks each engine. One that gives no answer matters unless another has a container that is wanted.
func (c *containerBlock) look(answers *facts.Answers) (container facts.Container, _ error) {
	var found, asked bool
	var doubt error
	for _, ask := range c.answers {
		switch seen, err := ask(answers); {
		case errors.Is(err, facts.ErrNoEngine):
		case errors.Is(err, facts.ErrMissing):
			asked = true
		case err != nil:
			doubt = cmp.Or(doubt, err)
		case found && !seen.Created.Equal(container.Created): // Otherwise docker is another name for podman.
			return container, verdict.Advise("both Docker and podman have a container of this name", "Set runtime.")
		default:
			container, found = seen, true
		}
	}
	switch {
	case found && c.running:
		return container, nil
	case found || doubt != nil:
		return container, doubt
	case asked:
		return container, facts.ErrMissing
	}
	return container, &verdict.Advice{
		Err:  fmt.Errorf("%s %w", strings.Join(c.engines, " or "), facts.ErrNoEngine),
		Hint: "If a host may have no container engine, set if_present = true.",
	}
}

func (c *containerBlock) judge(in judging) {
	container, err := c.look(in.answers)
	if errors.Is(err, facts.ErrMissing) || errors.Is(err, facts.ErrNoEngine) {
		in.absent()
	}
	if errors.Is(err, facts.ErrMissing) {
		in.judge(!c.running && args.AllAbsent(c.image, c.maxRestarts), "present", "absent")
		return
	}
	if !in.told(err) {
		return
	}
	if c.running {
		c.judgeRunning(in, container)
	} else {
		judgeStopped(in, container)
	}
	if c.image.Given() {
		in.about("image").judge(isImage(c.image.Value, container), c.image.Value, container.Image)
	}
	in.about("restarts").between(args.Arg[int]{}, c.maxRestarts, container.Restarts)
}

const crashHint = "It may be crashing again and again. See what docker logs or podman logs says of it."

func (c *containerBlock) judgeRunning(in judging, container facts.Container) {
	got := container.Status
	if container.ExitCode != 0 {
		got += fmt.Sprintf(" (exit code %d)", container.ExitCode)
	}
	if !in.judge(container.Status == "running", "running", got) {
		return
	}
	switch needed := uptimeNeeded(container); {
	case container.Now.Sub(container.Started) >= needed:
		judgeSameInstance(in, []string{container.Started.String()})
	case container.Restarts > 0:
		in.advise(false, "running steadily since its last restart", "recently restarted", crashHint)
	default:
		in.judge(false, "running for "+needed.String(), "just started")
	}
	if c.healthy.Given() || container.Health != "" {
		want := "healthy"
		if isFalse(c.healthy) {
			want = "unhealthy"
		}
		in.about("health").judge(container.Health == want, want, cmp.Or(container.Health, "no health check"))
	}
}

// uptimeNeeded is twice the longest that its earlier lives can have been on average.
func uptimeNeeded(container facts.Container) time.Duration {
	if container.Restarts <= 0 {
		return leastUptime
	}
	life := min(container.Started.Sub(container.Created)/time.Duration(container.Restarts), longestUptimeNeeded)
	return min(max(2*life, leastUptimeAfterCrash), longestUptimeNeeded)
}

func judgeStopped(in judging, container facts.Container) {
	switch container.Status {
	case "created", "configured", "initialized", "dead":
		in.judge(true, "", "")
	case "exited", "stopped": // podman has no word for one that it is about to restart.
		in.judge(!container.WillRestart || container.Now.Sub(container.Finished) >= leastUptime, "stopped for "+leastUptime.String(), "just stopped")
	default:
		in.judge(false, "stopped", container.Status)
	}
}

func isImage(want string, container facts.Container) bool {
	if id, isID := strings.CutPrefix(want, "sha256:"); isID {
		return id == strings.TrimPrefix(container.ImageID, "sha256:")
	}
	want, got := shortImageName(want), shortImageName(container.Image)
	return got == want || got == "localhost/"+want // podman's name for what was built on the host.
}

func shortImageName(name string) string {
	return strings.TrimSuffix(strings.TrimPrefix(strings.TrimPrefix(name, "docker.io/"), "library/"), ":latest")
}
