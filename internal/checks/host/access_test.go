package host_test

import (
	"fmt"
	"slices"
	"strings"
)

// testAccessAgrees compares readable_by, writable_by and executable_by with really doing each.
func testAccessAgrees(s system) {
	s.shell(`mkdir /srv/real; cd /srv/real
		for mode in 0 1 2 3 4 5 6 7; do
			mkdir dir$mode; touch dir$mode/inside; printf '#!/bin/sh\n' >script$mode; cp /bin/true program$mode
			chmod 70$mode dir$mode script$mode program$mode
		done
		script() { printf "$2" >$1; chmod 755 $1; }
		script crlf '#!/bin/sh\r\n'; script crlf-env '#!/usr/bin/env sh\r\n'
		script missing '#!/bin/none\n'; script missing-env '#!/usr/bin/env none\n'
		script env '#! /usr/bin/env sh\n'; script env-option '#!/usr/bin/env true -e\n'; script env-split '#!/usr/bin/env -S sh -e\n'
		script option '#!/bin/sh -e'; script barred '#!/srv/real/program4\n'; script bare 'true\n'; script windows 'MZ\0\0\1'
		cp /bin/true foreign; printf '\026' | dd of=foreign bs=1 seek=18 conv=notrunc
		mkdir acl; chmod 777 acl; touch acl/inside; setfacl -m u:plain:rw acl
		for option in ro noexec nodev; do
			mkdir $option; mount -t tmpfs tmpfs $option; touch $option/inside; cp /bin/true $option/program; mknod $option/null c 1 3
			chmod 777 $option/program $option/null; mount -o remount,$option $option
		done`)
	paths := strings.Fields(s.shell(`cd /srv/real; ls -d * */program */null`))
	lines := strings.Split(s.shell(`cd /srv/real; runuser -u plain -- sh -c '
		try() { if (eval "$1") >/dev/null 2>&1; then printf y; else printf n; fi; }
		for p do
			if [ -d $p ]; then try "ls -l $p"; try "touch $p/new"; try "cd $p"; else try "cat $p"; try "true >>$p"; try ./$p; fi; echo
		done' sh `+strings.Join(paths, " ")), "\n")
	var blocks []string
	for _, path := range paths {
		blocks = append(blocks, `file { path = "/srv/real/`+path+`"; readable_by = ["plain"]; writable_by = ["plain"]; executable_by = ["plain"] }`)
	}
	findings := s.root.check(blocks...).Hosts[0].Latest.Findings
	for n, path := range paths {
		for i, use := range []string{"readable", "writable", "executable"} {
			passed := !slices.ContainsFunc(findings, blocksAbout(fmt.Sprintf("file /srv/real/%s %s_by plain", path, use)))
			if done := lines[n][i] == 'y'; passed != done {
				s.t.Errorf("%s is %s: %t, but the check passed: %t", path, use, done, passed)
			}
		}
	}
}
