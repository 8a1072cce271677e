package host_test

import (
	"fmt"
	"strings"
)

func testFileTrees(s system) {
	s.shell(`
		mkdir -p /srv/t; cd /srv/t; mkdir -p conf/deep/.hidden homes/ann homes/.bob elsewhere closed/inner empty odd links
		printf 'one\nsafe\n' >conf/a.conf; printf 'safe' >conf/deep/b.conf; printf 'safe\nunsafe = yes\n' >conf/deep/.hidden/.c.conf
		: >conf/empty.txt; chmod 666 conf/deep/.hidden/.c.conf; chown plain:plain conf/deep/b.conf; mkfifo conf/pipe
		ln -s ../elsewhere homes/linked; touch elsewhere/.rhosts homes/.bob/.netrc homes/note closed/inner/x; chmod 700 closed
		ln -s ../conf/deep/.hidden/.c.conf links/loose; ln -s nowhere links/broken; ln -s loop links/loop; ln -s ../conf links/directory
		ln -s ../closed/inner/x empty/.barred; echo secret >odd/unread; chmod 600 odd/unread
		echo safe >"odd/$(printf 'a\nb')"; echo safe >"odd/it's \$(x) [1]*"; chmod 664 odd/a?b`)
	files := func(pattern, rest string) string {
		return fmt.Sprintf(`files { paths = ["/srv/t/%s"]; %s }`, pattern, rest)
	}
	count := func(pattern string, n int, rest string) string {
		return files(pattern, fmt.Sprintf("min_count = %d; max_count = %[1]d; %s", n, rest))
	}
	s.plain.holds(
		count("conf/**/*.conf", 3, `content { contains = ["safe"] }`), count("conf/*", 4, ""), count("conf/**", 7, ""),
		count("conf/**", 2, `type = "directory"`), count("conf/{a,deep/b}.c?n[f]", 2, ""),
		count("conf", 1, ""), count("links/**", 4, `type = "symlink"`),
		count("homes/*/.rhosts", 1, ""), count("homes/*/.netrc", 1, ""), count("homes/l*/**", 1, ""),
		count("none/**", 0, ""), count("conf/a.conf/*", 0, ""),
		count(`odd/it's $(x) \\[1\\]\\*`, 1, `content { equals = "safe" }`), count("odd/a?b", 1, `content { equals = "safe" }`),
		files("conf/**", `type = "file"; max_mode = "0644"; exclude = ["**/.hidden/**"]`),
		files("conf/**", `owner = "root"; group = 0; exclude = ["/srv/t/conf/*/b.conf"]`),
		files("conf/**", `any_content { contains = ["one", "safe"] }`),
		files("conf/*.txt", `content { equals = "" }`),
		files("**/*.none", `max_count = 0; exclude = ["/srv/t/closed/**"]`),
		files("none/*", `min_count = 0; max_mode = "0600"`),
		`files { paths = ["/srv/t/conf/*.conf", "/srv/t/conf/a.*"]; max_count = 1 }`,
		`files { paths = ["/sr*"]; max_count = 1 }`, `files { paths = ["/"]; type = "directory" }`,
	)
	a := s.plain
	a.fails(files("conf/**", `type = "file"; max_mode = "0644"; owner = "root"; group = "nobody-here"`),
		"want 0644 or stricter got /srv/t/conf/deep/.hidden/.c.conf (0666)", "want root got /srv/t/conf/deep/b.conf (uid 100", "no such name")
	a.check(files("conf/**", `content { not_contains = ["unsafe"] }`)).Fails("/srv/t/conf/deep/.hidden/.c.conf content", "line 2").Withholds("= yes")
	a.fails(files("conf/**", `any_content { contains = ["one", "unsafe"] }`), "none among 4")
	a.fails(files("homes/*/.rhosts", "max_count = 0"), "want none got /srv/t/homes/linked/.rhosts")
	a.fails(files("conf/**", "max_count = 0"), "and 2 more")
	a.fails(files("none/*", `max_mode = "0600"`), "want at least 1 got 0")
	a.fails(files("homes/ann/**", ""), "want at least 1 got 0")
	a.fails(files("links/*", `type = "file"; max_mode = "0644"`), "links/loose (0666)")
	a.fails(files("links/*", `content { not_contains = ["unsafe"] }`), "links/loose content")
	a.fails(files("links/broken", "max_count = 0"))
	a.fails(files("links/broken", `owner = "root"`), "got 0")
	a.fails(files("odd/*", `max_mode = "0644"`), `"/srv/t/odd/a\nb" (0664)`)
	for _, pattern := range []string{"**/x", "closed/*", "closed/inner/x", "*/inner/x", "closed/*/x", "*/*/x"} {
		a.cannotTell(files(pattern, "max_count = 0; if_present = true"), "permission denied")
	}
	s.shell(`mkdir -p /srv/named; mkdir -m 700 '/srv/named/x: Too many levels of symbolic links' '/srv/named/y: No such file or directory'`)
	a.cannotTell(`files { paths = ["/srv/named/x*/**"]; max_count = 0 }`, "permission denied")
	a.cannotTell(`files { paths = ["/srv/named/y*/**"]; max_count = 0 }`, "permission denied")
	a.cannotTell(files("empty/*", `type = "file"; max_count = 0`), "permission denied")
	a.cannotTell(files("odd/*", `content { not_contains = ["secret"] }`), "odd/unread content", "could not be opened")
	a.cannotTell(files("odd/*", `any_content { contains = ["secret"] }`), "odd/unread")
	s.root.fails(files("**/x", "max_count = 0"), "closed/inner/x")
}

// testTreeLimits has tools that are missing or killed, and more than can be read.
func testTreeLimits(s system) {
	c := s.copy()
	c.shell(`mkdir -p /srv/large /root/h; cd /srv/large; for n in 1 2 3 4 5; do truncate -s 15M $n; done; touch /root/h/x`)
	c.root.holds(`files { paths = ["~/h/*"]; content { equals = "" } }`, `files { paths = ["~/h/*"]; exclude = ["~/h/x"]; max_count = 0 }`)
	c.root.cannotTell(`files { paths = ["/etc/*shadow"]; content { not_contains = ["x"] } }`, "password hashes")
	c.root.cannotTell(`attempt_timeout = "2m"; files { paths = ["/srv/large/*"]; content { not_contains = ["x"] } }`, "cut short")
	for _, tool := range []string{"find", "head", "stat"} {
		const block = `files { paths = ["/bi*"]; type = "directory"; max_count = 0 }` // It is a link.
		c.shell(`mv /usr/bin/` + tool + ` /usr/bin/kept`)
		c.root.cannotTell(block, tool+" was not found")
		c.shell(`printf '#!/bin/sh\nkill -9 $$\n' >/usr/bin/` + tool + `; chmod +x /usr/bin/` + tool)
		c.root.cannotTell(block)
		c.shell(`mv /usr/bin/kept /usr/bin/` + tool)
	}
}

// testManyContents has more paths than one head can be given.
func testManyContents(s system) {
	directory := "/run/" + strings.Repeat("c", 200)
	s.shell(`mkdir ` + directory + `; cd ` + directory + `; for n in $(seq 2000); do printf 'same\n\n' >$n; done`)
	s.root.holds(`attempt_timeout = "2m"; files { paths = ["` + directory + `/*"]; min_count = 2000; content { matches = ["\\Asame\\n\\n\\z"] } }`)
	s.root.fails(`attempt_timeout = "2m"; files { paths = ["`+directory+`/*"]; content { equals = "other" } }`, "1995 more")
}
