package host_test

import "al.essio.dev/pkg/shellescape"

// noCloud keeps cloud-init to a seed on disk, and away from disks, networks and keys.
const noCloud = `datasource_list: [NoCloud]
network: {config: disabled}
cloud_init_modules: [write_files]
cloud_config_modules: [runcmd]
cloud_final_modules: [scripts_user]
`

func testCloudInit(s system) {
	const done, notDone = `system { cloud_init_done = true }`, `system { cloud_init_done = false }`
	s.debian.WriteFile("/etc/cloud/cloud.cfg.d/99-test.cfg", noCloud, 0o644)
	begin := func(userData string) {
		s.shell(`rm -rf /run/cloud-init /var/lib/cloud; mkdir -p /var/lib/cloud/seed/nocloud; cd /var/lib/cloud/seed/nocloud
			echo 'instance-id: test' >meta-data; printf %s ` + shellescape.Quote(userData) + ` >user-data
			cloud-init init --local || true; cloud-init init || true`)
	}
	finish := func() { s.shell(`cloud-init modules --mode=final || true`) }

	s.plain.fails(done, "not finished, or not in use")
	begin("#cloud-config\napt_update: false\nwrite_files: [{path: /run/written}]\n")
	s.plain.fails(done, "not finished")
	s.plain.holds(notDone)
	finish()
	s.plain.holds(done, `file { path = "/run/written" }`, `file { path = "/run/cloud-init/status.json"; content { contains = ["DEPRECATED"] } }`)
	s.plain.fails(notDone, "got finished")
	s.shell(`sed -i 's/"start": null/"start": 1/' /run/cloud-init/status.json`) // As when the config stage is killed.
	s.plain.fails(done, "finished with errors")

	begin("#cloud-config\nwrite_files: [{path: /run/lost}]\npassword: hunter2: [\n")
	finish()
	s.plain.holds(`file { path = "/run/lost"; exists = false }`)
	// It does not wait for the timeout.
	outcome := s.plain.provider.Run(s.t, "host", s.plain.where+hcl(done))
	outcome.Fails("finished with warnings", "not valid YAML", "cloud_init_accepted_warnings", "1 attempt").Withholds("hunter2")
	s.plain.fails(`system { cloud_init_done = true; cloud_init_accepted_warnings = ["^Used fallback"] }`, "not valid YAML")
	s.plain.holds(`system { cloud_init_done = true; cloud_init_accepted_warnings = ["^Failed (loading yaml|at merging)", "parsing userdata"] }`)

	begin("#!/bin/sh\nexit 1\n")
	finish()
	s.plain.fails(`system { cloud_init_done = true; cloud_init_accepted_warnings = ["."] }`, "finished with errors: the module scripts_user failed")
	s.plain.fails(notDone)
	s.shell(`rm /run/cloud-init/status.json`)
	s.plain.cannotTell(done, "status.json")
}
