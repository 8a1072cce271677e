package host_test

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/checktest"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/lab"
)

func digest(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

func testFiles(s system) {
	s.shell(`
		mkdir -p /srv/f/closed /srv/f/sticky; cd /srv/f
		printf 'token=hunter2\r\nmode on' >conf; chmod 640 conf; chown plain:adm conf
		: >empty; echo x >setuid; chmod 4755 setuid; chmod 1777 sticky
		echo x >orphan; chown 4242:4243 orphan
		echo classified >closed/inside; chmod 700 closed
		echo classified >private; chmod 600 private
		ln -s conf link; ln -s nowhere dangling; ln -s loop loop; mkfifo pipe
		printf '{"a": {"b": "json-value"}}' >json
		printf '\n==> /srv/f/empty <==\nforged\n' >forger
		truncate -s 16M limit; truncate -s 17M big; echo forbidden >>big
		echo home >~plain/note`)

	for _, a := range []auditor{s.root, s.sudo} {
		a.holds(
			`file { path = "/srv/f/conf"; type = "file"; mode = "0640"; owner = "plain"; group = "adm"; min_size = 22; max_size = 22 }`,
			`file { path = "/srv/f/conf\n"; mode = 0640; group = "4"; sha256 = "`+strings.ToUpper(digest("token=hunter2\r\nmode on"))+`" }`,
			`file { path = "/srv/f/conf"; content { contains = ["mode on"]; matches = ["^token=\\w+$"]; not_contains = ["off"] } }`,
			`file { path = "/srv/f/forger"; content { contains = ["forged"] } }`,
			`file { path = "/srv/f/empty"; max_size = 0; content { equals = "" } }`,
			`file { path = "/srv/f/json"; content { json { path = "$.a.b"; equals = "json-value" } } }`,
			`file { path = "/srv/f/setuid"; mode = "4755" }`,
			`file { path = "/srv/f/sticky/"; type = "directory"; mode = "1777" }`,
			`file { path = "/srv/f/orphan"; owner = "4242"; group = "4243" }`,
			`file { path = "/srv/f/link"; type = "file"; mode = "0640"; link_target = "conf" }`,
			`file { path = "/srv/f/link"; type = "symlink"; content { contains = ["mode"] } }`,
			`file { path = "/srv/f/dangling"; type = "symlink"; link_target = "nowhere" }`,
			`file { path = "/srv/f/pipe"; type = "pipe" }`,
			`file { path = "/dev/null"; type = "character_device" }`,
			`file { path = "/run/dbus/system_bus_socket"; type = "socket" }`,
			`file { path = "/proc/version"; content { contains = ["Linux"] } }`,
			`file { path = "/srv/f/closed/inside"; content { equals = "classified" } }`,
			`file { path = "/srv/f/closed/other"; exists = false }`,
			`file { path = "/srv/f/conf/below"; exists = false }`,
			`file { path = "/srv/f/conf"; max_mode = "0644" }`,
			`file { path = "/usr/bin/["; max_mode = "0755" }`,
		)
	}
	a := s.root
	a.check(`file { path = "/srv/f/conf"; type = "directory"; mode = "0644"; owner = "plai"; group = "root"; min_size = 23 }`).Fails(
		"type want directory got file", "mode want 0644 got 0640", "owner want plai got plain", "group want root got adm",
		"size want at least 23 got 22")
	a.fails(`file { path = "/srv/f/conf"; max_size = 21; sha256 = "`+digest("")+`" }`, "want at most 21 got 22", "sha256 want e3b0")
	a.fails(`file { path = "/srv/f/setuid"; mode = "755" }`, "want 0755 got 4755")
	a.fails(`file { path = "/srv/f/setuid"; max_mode = "0777" }`, "mode want 0777 or stricter got 4755")
	a.fails(`file { path = "/srv/f/conf"; max_mode = "0704" }`)
	a.fails(`file { path = "/srv/f/orphan"; owner = "UNKNOWN" }`, "got 4242")
	a.fails(`file { path = "/srv/f/conf"; exists = false }`, "want absent got present")
	a.check(`file { path = "/srv/f/none"; mode = "0644"; content { not_contains = ["x"] } }`).
		Fails("want present got absent").Withholds("mode", "content")
	a.fails(`file { path = "/srv/f/dangling"; if_present = true }`, "want present got a broken link")
	a.fails(`file { path = "/srv/f/con*" }`, "use a files block")
	a.fails(`file { path = "/srv/f/dangling"; exists = false }`, "want absent got present")
	a.fails(`file { path = "/srv/f/dangling"; type = "symlink"; mode = "0777" }`)
	a.fails(`file { path = "/srv/f/conf"; link_target = "conf" }`, "want symlink got file")
	a.fails(`file { path = "/srv/f/link"; link_target = "con" }`, `want "con" got "conf"`)
	a.cannotTell(`file { path = "/srv/f/loop" }`, "symbolic links")
	for _, path := range []string{"/srv/f/pipe", "/dev/zero", "/srv/f"} {
		a.fails(`file { path = "`+path+`"; sha256 = "`+digest("")+`"; content { not_contains = ["x"] } }`, "sha256 is not a regular file",
			"content is not a regular file")
	}
	a.check(`file { path = "/srv/f/conf"; content { equals = "wanted-text"; not_matches = ["hunter2$"] } }`,
		`file { path = "/srv/f/json"; content { json { path = "$.a.b"; equals = "wanted-text" } } }`).
		Fails("content equals", "content not_matches[0]", "content json[0]").Withholds("hunter2", "wanted-text", "json-value")

	a.holds(`file { path = "/srv/f/limit"; content { not_contains = ["forbidden"] } }`, checktest.Unhurried)
	a.cannotTell(`file { path = "/srv/f/big"; content { not_contains = ["forbidden"] } }`+checktest.Unhurried, "longer than the 16 MiB")
	// This one opens, and then cannot be read. That must cost the others nothing.
	a.check(`file { path = "/proc/self/mem"; content { equals = "" } }`, `file { path = "/srv/f/json"; content { contains = ["json"] } }`).
		CannotTell("file /proc/self/mem content").Withholds("/srv/f/json")

	s.plain.holds(`file { path = "~/note"; content { equals = "home" } }`, `file { path = "~"; owner = "plain" }`,
		`file { path = "/srv/f/private"; mode = "0600" }`)
	s.plain.cannotTell(`file { path = "/srv/f/private"; content { not_contains = ["classified"] } }`, "permission denied", "sudo = true")
	s.plain.cannotTell(`file { path = "/srv/f/private"; sha256 = "`+digest("")+`" }`, "permission denied")
	s.plain.cannotTell(`file { path = "/srv/f/closed/inside"; exists = false }`, "permission denied")
	s.plain.cannotTell(`file { path = "/srv/f/closed/inside" }`, "permission denied")
}

func testFileAccess(s system) {
	s.shell(`
		mkdir -p /srv/a/closed /srv/a/ro; cd /srv/a; chmod 700 closed
		groupadd readers; useradd -G readers -s /usr/sbin/nologin reader
		touch closed/open grouped script; chmod 777 closed/open
		chgrp readers grouped; chmod 640 grouped; chmod 755 script
		mount -t tmpfs tmpfs ro; touch ro/file; chmod 666 ro/file; mount -o remount,ro ro
		touch barred granted; chmod 600 granted; setfacl -m u:reader:--- barred; setfacl -m u:reader:rw granted`)
	s.sudo.holds(
		`file { path = "/srv/a/grouped"; readable_by = ["reader", "root"]; writable_by = ["root"] }`,
		`file { path = "/srv/a/script"; executable_by = ["nobody", "root"] }`,
		`file { path = "/srv/a/granted"; readable_by = ["reader"]; writable_by = ["reader"] }`,
	)
	s.root.fails(`file { path = "/srv/a/grouped"; readable_by = ["nobody"]; writable_by = ["reader"]; executable_by = ["root"] }`,
		"readable_by nobody want allowed got denied", "writable_by reader want", "executable_by root want")
	s.root.fails(`file { path = "/srv/a/closed/open"; readable_by = ["reader"] }`)
	s.root.fails(`file { path = "/srv/a/barred"; readable_by = ["reader"] }`)
	s.root.fails(`file { path = "/srv/a/ro/file"; writable_by = ["reader"] }`)
	s.root.cannotTell(`file { path = "/proc/version"; writable_by = ["root"] }`, "decides when it is written")
	s.root.cannotTell(`file { path = "/srv/a/script"; readable_by = ["no-such-user"] }`, "does not exist")
	s.plain.holds(`file { path = "/srv/a/script"; readable_by = ["plain"] }`)
	s.plain.cannotTell(`file { path = "/srv/a/script"; readable_by = ["reader"] }`, "only root")
}

func testHostilePaths(s system) { testHostilePathsAs(s, "nobody") }

// testHostilePathsAs gives each file its own name as its text.
func testHostilePathsAs(s system, reader string) {
	names := []string{
		"a b", "trailing ", "it's", `q"q`, "$(touch ran)", "`touch ran`", ";touch ran", "*", "[a]", "-rf", `back\slash`, "%s%n", "tab\tbed", "ünï",
		"two\nlines", "x\nstat: y: No such file or directory\nz", "a <==\nb", "colon:0:0", "\x01\x7f", "a: Permission denied",
	}
	var script strings.Builder
	var blocks []string
	for _, name := range names {
		fmt.Fprintf(&script, "printf %%s %[1]s >./%[1]s; ln -s -- %[1]s ./link-%[1]s\n", shellescape.Quote(name))
		blocks = append(blocks,
			fmt.Sprintf("file {\npath = %s\nmin_size = %d\nmax_size = %[2]d\nsha256 = %q\nreadable_by = [%q]\ncontent {\nequals = %s\n}\n}",
				checktest.Quote("/srv/h/"+name), len(name), digest(name), reader, checktest.Quote(name)),
			fmt.Sprintf("file {\npath = %s\nlink_target = %s\n}", checktest.Quote("/srv/h/link-"+name), checktest.Quote(name)),
		)
		if name != "*" && name != "[a]" { // These are refused.
			blocks = append(blocks, fmt.Sprintf("file {\npath = %s\nexists = false\n}", checktest.Quote("/srv/h/no-"+name)))
		}
	}
	s.shell("mkdir -p /srv/h; cd /srv/h\n" + script.String())
	s.root.holds(blocks...)
	s.shell(`[ ! -e /ran ] && [ ! -e ~/ran ] && [ ! -e /srv/h/ran ]`)
}

func testCertificates(s system) {
	authority := lab.NewAuthority(s.t, "Root").Intermediate("Issuer", lab.Validity{})
	good := authority.Issue("*.example.com")
	expired := authority.IssueFor(lab.Validity{From: time.Now().Add(-48 * time.Hour), Until: time.Now().Add(-time.Hour)}, "old.example.com")
	var script strings.Builder
	for name, content := range map[string]string{
		"chain": good.ChainPEM, "der": string(good.Raw), "with-key": good.KeyPEM + good.PEM, "key": good.KeyPEM,
		"trusted": strings.Replace(good.ChainPEM, " CERTIFICATE", " TRUSTED CERTIFICATE", 2),
		"expired": expired.ChainPEM,
		"windows": "\uFEFF" + strings.ReplaceAll(strings.TrimSpace(good.PEM), "\n", "\r\n"),
		"damaged": strings.Replace(good.ChainPEM, "\nMII", "\n!II", 1),
	} {
		fmt.Fprintf(&script, "echo %s | base64 -d >%s\n", base64.StdEncoding.EncodeToString([]byte(content)), name)
	}
	s.shell("mkdir /srv/c; cd /srv/c\n" + script.String() + "chmod 600 with-key")
	for _, name := range []string{"chain", "der", "with-key", "windows", "trusted"} {
		s.root.holds(`certificate { path = "/srv/c/` + name + `"; min_days_valid = 89; dns_names = ["www.example.com"]; issuer = "Issuer" }`)
	}
	s.root.fails(`certificate { path = "/srv/c/chain"; min_days_valid = 100; dns_names = ["example.com"]; issuer = "Root" }`,
		"90 days left", "names want example.com", "issuer want")
	s.root.fails(`certificate { path = "/srv/c/expired" }`, "expired on")
	s.root.fails(`certificate { path = "/srv/c/damaged" }`, "damaged")
	s.root.fails(`certificate { path = "/srv/c/none" }`, "does not exist")
	s.root.check(`certificate { path = "/srv/c/key" }`).Fails("holds no certificate").Withholds("PRIVATE")
	s.plain.cannotTell(`certificate { path = "/srv/c/with-key" }`, "permission denied")
}
