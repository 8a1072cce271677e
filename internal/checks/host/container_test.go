package host_test

import (
	"testing"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/lab"
)

func TestContainers(t *testing.T) {
	t.Parallel()
	d := lab.Workstation(t).BootContainerHost()
	for _, engine := range []string{"docker", "podman"} {
		t.Run(engine, func(t *testing.T) {
			t.Parallel()
			testContainers(newSystem(t, d, d.Login, "/"), engine)
		})
	}
	t.Run("both", func(t *testing.T) {
		t.Parallel()
		s := newSystem(t, d, d.Login, "/")
		s.shell(`for engine in docker podman; do $engine create --network host --name twin ` + lab.ContainerImage + ` true; done`)
		s.root.cannotTell(`container { name = "twin"; running = false }`, "Set runtime")
		s.root.holds(`container { name = "twin"; running = false; runtime = "podman" }`)
		s.plain.cannotTell(`container { name = "twin"; running = false; runtime = "docker"; if_present = true }`, "denied permission")

		c := s.copy()
		c.shell(`rm /usr/bin/docker /usr/bin/podman`)
		c.root.cannotTell(`container { name = "twin"; running = false }`, "not installed")
		c.root.holds(passing, `container { name = "twin"; if_present = true }`)
	})
}

func testContainers(s system, engine string) {
	start := func(name, options, script string) {
		s.shell(engine + ` run -d --network host -e TOKEN=NeverToBeSeen --name ` + engine + "-" + name + " " + options + " " +
			lab.ContainerImage + ` sh -c '` + script + `'`)
	}
	block := func(name, rest string) string {
		return `container { name = "` + engine + "-" + name + `"; ` + rest + ` }`
	}
	const stay, patient = "exec sleep 1000", `attempt_timeout = "1m"; `
	start("plain", "", stay)
	id := s.shell(engine + " inspect --format '{{.Id}}' " + engine + "-plain")
	start("well", "--health-cmd true --health-interval 2s", stay)
	start("ill", "--health-cmd 'echo $TOKEN; false' --health-interval 2s --health-retries 1", stay)
	start("ended", "", "exit 3")
	start("recovered", "--restart always", "[ -e /tmp/again ] && "+stay+"; touch /tmp/again; exit 1")

	// It is running nearly all the time, so any one look would pass.
	start("looping", "--restart always", "sleep 2; exit 1")
	s.root.provider.Run(s.t, "host", s.root.where+hcl(`timeout = "15s"; interval = "500ms"`, block("looping", `runtime = "`+engine+`"`))).DoesNotPass()
	s.root.check(patient + block("looping", "running = false")).Fails()
	s.shell(engine + " rm -f " + engine + "-looping")

	s.root.await(patient+block("plain", `image = "`+lab.ContainerImage+`"; max_restarts = 0`), block("well", ""), block("ill", "healthy = false"),
		block("ended", "running = false"), block("none", "running = false"), block("none", "if_present = true"), block("recovered", "max_restarts = 1"),
		`container { name = "`+id[:12]+`"; running = false }`)
	s.root.check(patient+block("plain", `healthy = true; image = "lab.test/busybox"`), block("well", "healthy = false"), block("ill", ""),
		block("ended", ""), block("none", ""), block("recovered", "max_restarts = 0"), block("well", "running = false")).
		Fails("want healthy got no health check", "got lab.test/busybox:1", "want unhealthy got healthy", "want healthy got unhealthy",
			"got exited (exit code 3)", "want present got absent", "want at most 0 got 1", "want stopped got running").
		Withholds("NeverToBeSeen")
}
