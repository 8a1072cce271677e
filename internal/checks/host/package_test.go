package host_test

func testDpkg(s system) {
	s.shell(`
		cd /tmp
		build() {
			mkdir -p $1/DEBIAN $1/etc; echo x >$1/etc/$1.conf; echo /etc/$1.conf >$1/DEBIAN/conffiles
			printf 'Package: %s\nVersion: %s\nArchitecture: all\nProvides: virtual\nMaintainer: -\nDescription: -\n' $1 $2 >$1/DEBIAN/control
			dpkg-deb -Znone -b $1
		}
		build held 2:1.10.0-3; build removed 1; build unpacked 1; build candidate 2.0~rc1-1
		dpkg --force-unsafe-io -i held.deb removed.deb candidate.deb; dpkg -r removed; dpkg --unpack unpacked.deb
		echo held hold | dpkg --set-selections`)
	for _, a := range []auditor{s.root, s.plain} {
		a.holds(
			`package { name = "held"; version = "1.10.0" }`,
			`package { name = "Held:all"; version = "> 1.9, < 2"; manager = "dpkg" }`,
			`package { name = "held"; version = "= 2:1.10.0-3" }`,
			`package { name = "candidate"; version = "< 2.0" }`,
			`package { name = "removed"; installed = false }`,
			`package { name = "hel"; installed = false }`,
			`package { name = "held:i386" }`,
			`package { name = "bash:s390x"; installed = false }`,
			`package { name = "virtual"; installed = false }`,
		)
	}
	a := s.root
	a.fails(`package { name = "removed" }`, "want installed got not installed")
	a.fails(`package { name = "held"; installed = false }`, "want not installed got 2:1.10.0-3")
	a.fails(`package { name = "HELD"; installed = false }`)
	a.fails(`package { name = "adduser:amd64"; installed = false }`)
	a.cannotTell(`package { name = "bash:aarch64"; installed = false }`, "usual architectures")
	a.cannotTell(`package { name = "bash.x86_64"; installed = false }`, "after a dot")
	a.fails(`package { name = "unpacked" }`, "got unpacked")
	a.fails(`package { name = "unpacked"; installed = false }`, "got unpacked")
	a.fails(`package { name = "held"; version = ">= 2" }`, "version want >= 2 got 2:1.10.0-3")
	a.fails(`package { name = "held"; version = "1.1" }`)
	a.fails(`package { name = "held"; version = "> 1.10.0-3" }`)
	a.cannotTell(`package { name = "held"; version = "!= latest" }`, "not a valid dpkg version")
	// Debian has the rpm program, but no database of it.
	a.cannotTell(`package { name = "held"; installed = false; manager = "rpm" }`, "no database")
	a.holds(`file { path = "/root/.rpmdb"; exists = false }`)

	c := s.copy()
	c.shell(`chmod 600 /var/lib/dpkg/status`)
	c.plain.cannotTell(`package { name = "bash"; installed = false }`, "dpkg-query was denied permission")
	c.shell(`echo damaged >/var/lib/dpkg/status`)
	c.root.cannotTell(`package { name = "bash"; installed = false }`, "dpkg-query ended with status 2")
	c.shell(`rm /var/lib/dpkg/status`)
	c.root.cannotTell(`package { name = "bash"; installed = false }`)
	c.root.cannotTell(`package { name = "bash"; installed = false; manager = "dpkg" }`)
	c.shell(`rm -r /var/lib/dpkg`)
	c.root.cannotTell(`package { name = "bash"; installed = false }`, "no database of dpkg, rpm, apk or pacman")
}

func testRPM(s system) {
	c := s.copy()
	c.shell(`
		cd /tmp; rm -r /var/lib/dpkg; mkdir -p /etc/rpm; echo '%_dbpath /var/lib/rpm' >/etc/rpm/macros
		build() {
			printf 'Name: %s\nVersion: %s\nRelease: %s\n%s\nBuildArch: noarch\nSummary: -\nLicense: -\n%%description\n%%files\n' "$@" >spec
			rpmbuild --quiet --define '_rpmdir /tmp' --define '__spec_install_post %nil' -bb spec
		}
		build rpm 4 1; build Tool 1.10 3.el9 'Epoch: 2'; build kernel 5.14 1; build kernel 6.1 1
		rpm -i --nodeps noarch/*.rpm`)
	for _, a := range []auditor{c.root, c.plain} {
		a.holds(
			`package { name = "Tool"; version = "1.10" }`,
			`package { name = "Tool.noarch"; version = "> 2:1.9, >= 1.10-3.el9, < 1.10-10" }`,
			`package { name = "kernel"; version = ">= 6"; manager = "rpm" }`,
			`package { name = "kernel"; version = "5.14" }`,
			`package { name = "kernel-6.1"; installed = false }`,
			`package { name = "Tool.i686" }`,
			`package { name = "bash"; installed = false }`,
		)
	}
	c.root.fails(`package { name = "Tool"; installed = false }`, "got 2:1.10-3.el9")
	c.root.fails(`package { name = "kernel"; version = "> 5.14, < 6" }`, "5.14-1", "6.1-1")
	c.shell(`chmod 600 /var/lib/rpm/*`)
	c.plain.cannotTell(`package { name = "Tool"; installed = false; manager = "rpm" }`, "rpm")
	c.plain.cannotTell(`package { name = "Tool"; installed = false }`)
	c.shell(`for file in /var/lib/rpm/*; do yes damaged | head -c 8192 >$file; done`)
	c.root.cannotTell(`package { name = "Tool"; installed = false; manager = "rpm" }`, "error")
}

// pacmanBuilder defines "build NAME VERSION", which builds a package in /tmp.
const pacmanBuilder = `
	cd /tmp; mkdir -p /var/lib/pacman; printf '[options]\nSigLevel = Never\n' >/etc/pacman.conf
	build() { printf 'pkgname = %s\npkgver = %s\narch = any\n' $1 $2 >.PKGINFO; tar -cf $1.pkg.tar .PKGINFO; }
`

func testPacman(s system) {
	c := s.copy()
	c.shell(pacmanBuilder + `rm -r /var/lib/dpkg; build pacman 6-1; build tool 1:1.10rc1-2; pacman -U --noconfirm *.pkg.tar`)
	c.plain.holds(
		`package { name = "tool"; version = "> 1.9, < 1.10" }`,
		`package { name = "tool"; version = "1:1.10rc1-2"; manager = "pacman" }`,
		`package { name = "too"; installed = false }`,
	)
	c.plain.fails(`package { name = "tool"; version = ">= 1.10" }`, "got 1:1.10rc1-2")
	c.shell(`chmod 700 /var/lib/pacman/local`)
	c.plain.cannotTell(`package { name = "tool"; installed = false; manager = "pacman" }`, "pacman")
}

// npmOutput is what npm 11 prints.
const npmOutput = `{
  "name": "lib",
  "dependencies": {
    "@scope/tool": {
      "version": "2.0.0-rc.1",
      "overridden": false
    },
    "npm": {
      "version": "11.19.1",
      "overridden": false
    }
  }
}`

func testLibraries(s system) {
	s.root.cannotTell(`package { name = "npm"; installed = false; manager = "npm" }`, "npm was not found")
	c := s.copy()
	c.shell(`
		info=$(python3 -c 'import site; print(site.getsitepackages()[0])')/My_Tool-2.0rc1.dist-info
		mkdir -p $info; printf 'Metadata-Version: 2.1\nName: My_Tool\nVersion: 2.0rc1\n' >$info/METADATA
		cd /tmp
		for version in 1.9.0 1.10.0.pre; do
			echo "Gem::Specification.new { |s| s.name = 'mine'; s.version = '$version'; s.summary = '-'; s.authors = ['-'] }" >mine-$version.gemspec
		done
		specifications=$(ruby -e 'print Gem.dir')/specifications; mkdir -p $specifications; mv *.gemspec $specifications
		printf '#!/bin/sh\ncat <<E\n%s\nE\n' '` + npmOutput + `' >/usr/local/bin/npm; chmod +x /usr/local/bin/npm`)
	o := c.plain.check(
		`attempt_timeout = "1m"`,
		`package { name = "my-tool"; version = "> 1.9, < 2"; manager = "pip" }`,
		`package { name = "my"; installed = false; manager = "pip" }`,
		`package { name = "mine"; version = "> 1.9, < 1.10"; manager = "gem" }`,
		`package { name = "mine"; version = "1.9"; manager = "gem" }`,
		`package { name = "json"; version = ">= 2"; manager = "gem" }`,
		`package { name = "min"; installed = false; manager = "gem" }`,
		`package { name = "@scope/tool"; version = "> 1, < 2"; manager = "npm" }`,
		`package { name = "tool"; installed = false; manager = "npm" }`,
		`package { name = "MY.TOOL"; installed = false; manager = "pip" }`,
		`package { name = "mine"; version = ">= 1.10"; manager = "gem" }`,
		`package { name = "npm"; version = "< 11.2"; manager = "npm" }`,
	).Fails("got 2.0rc1", "got 1.10.0.pre, 1.9.0", "got 11.19.1")
	wantFailed(s.t, o, "package MY.TOOL", "package mine version", "package npm version")
}
