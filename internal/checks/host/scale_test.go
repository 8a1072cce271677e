package host_test

import (
	"fmt"
	"strings"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/checktest"
)

// testOneExecution counts what an ordinary audit starts, on a disk that cannot be written.
func testOneExecution(s system) {
	c := s.copy()
	c.shell(`
		mkdir /srv/n; cd /srv/n; for n in $(seq 60); do echo "file $n" >$n; done
		mount -t tmpfs tmpfs /run; echo 'echo session >>/run/started' >/root/.bashrc
		for tool in stat head grep cat id uname dpkg-query getent ss; do
			printf '#!/bin/sh\necho %s >>/run/started; exec /usr/bin/%s "$@"\n' $tool $tool >/usr/local/bin/$tool; chmod +x /usr/local/bin/$tool
		done
		mount -o remount,bind,ro /`)
	var blocks []string
	for n := 1; n <= 60; n++ {
		blocks = append(blocks, fmt.Sprintf(`file { path = "/srv/n/%d"; mode = "0644"; owner = "root"; content { equals = "file %[1]d" } }`, n))
	}
	for _, name := range []string{"sudo", "cron"} {
		blocks = append(blocks, `package { name = "`+name+`" }`)
	}
	c.root.holds(append(blocks, `user { name = "root" }`, `user { name = "plain" }`, `port { number = 22 }`, `port { number = 80 }`)...)
	if got, want := strings.Join(strings.Fields(c.shell(`/usr/bin/cat /run/started`)), " "), "session stat head dpkg-query ss getent"; got != want {
		s.t.Errorf("want %q to be started, got %q", want, got)
	}
}

// testManyBlocks has more bytes of paths than one program can be given.
func testManyBlocks(s system) {
	directory := "/run/" + strings.Repeat(strings.Repeat("d", 200)+"/", 3)
	s.shell(`mkdir -p ` + directory + `; cd ` + directory + `; for n in $(seq 4000); do echo $n >$n; done; echo other >3210`)
	blocks := []string{checktest.Unhurried}
	for n := 1; n <= 4000; n++ {
		blocks = append(blocks, fmt.Sprintf(`file { path = "%s%d"; content { equals = "%[2]d" } }`, directory, n))
	}
	for n := range 500 {
		blocks = append(blocks, fmt.Sprintf(`package { name = "none%d"; installed = false }`, n),
			fmt.Sprintf(`user { name = "none%d"; exists = false }`, n))
	}
	wantFailed(s.t, s.root.check(blocks...), "file "+directory+"3210 content equals")
}
