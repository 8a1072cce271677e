package host_test

import (
	"fmt"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/lab"
)

func testAccounts(s system) {
	var keys [5]string
	for i := range keys {
		keys[i] = lab.NewKey(s.t, lab.Ed25519).Public
	}
	c := s.copy()
	c.shell(fmt.Sprintf(`
		groupadd -g 3000 deployers; groupadd deploy-admins; useradd -u 3001 -U -G deployers -m -d '/home/de ploy' -s /bin/dash deploy
		useradd -G deploy-admins deploy2
		cd '/home/de ploy'; mkdir -m 700 .ssh
		printf '%%s laptop\r\n# %%s\nnot a key\ncert-authority %%s\nrestrict,command="a b" %%s\n%%s\nrestrict %%s' \
			'%s' '%s' '%s' '%s' '%s' '%[5]s' >.ssh/authorized_keys
		chown -R deploy: .ssh`,
		keys[0], keys[1], keys[2], keys[3], keys[4]))
	withKey := func(key string) string { return fmt.Sprintf(`user { name = "deploy"; authorized_keys = [%q] }`, key) }
	c.root.holds(
		`user { name = "deploy"; uid = 3001; groups = ["deploy", "deployers"]; home = "/home/de ploy"; shell = "/bin/dash" }`,
		`user { name = "deplo"; exists = false }`,
		`user { name = "Deploy"; exists = false }`,
		`user { name = "root"; gid = 0 }`,
		`group { name = "deployers"; gid = 3000 }`,
		`group { name = "deployer"; exists = false }`,
		withKey(keys[0]+" other comment\n"), withKey("cert-authority "+keys[2]), withKey(keys[3]), withKey("restrict "+keys[3]),
	)
	a := c.root
	a.fails(`user { name = "deploy"; uid = 1; gid = 1; groups = ["deploy-admins", "none"]; home = "/home/de"; shell = "/bin/sh" }`,
		"uid want 1 got 3001", "gid want 1", "want deploy-admins got not a member", "want none got no such group", `got "/home/de ploy"`,
		`got "/bin/dash"`)
	a.fails(`user { name = "deplo" }`, "want present got absent")
	a.fails(`user { name = "deploy"; exists = false }`)
	a.fails(`group { name = "deployers"; gid = 300 }`, "want 300 got 3000")
	a.fails(`group { name = "deployers"; exists = false }`)
	a.fails(withKey(keys[1]), "no such key")
	a.fails(withKey(keys[2]), "other options")
	a.fails(withKey("restrict "+keys[4]), "other options")
	a.fails(fmt.Sprintf(`user { name = "deploy2"; authorized_keys = [%q] }`, keys[0]), "does not exist")
	c.plain.cannotTell(withKey(keys[0]), "permission denied")

	// A directory that knows a user whom no file lists, by any letter case, and lists no members.
	c.shell(`printf '%s\n' '#!/bin/sh' 'case $1:$2 in
		passwd:[Aa]lice) echo "alice:*:7000:7000::/home/alice:/bin/sh" ;;
		passwd:bob) echo "bob@corp:*:7001:7000::/home/bob:/bin/sh" ;;
		initgroups:*) echo "$2 7100" ;;
		group:*) echo "domain users:*:7100:" ;;
		*) exec /usr/bin/getent "$1" "$2" ;;
		esac' >/usr/local/bin/getent; chmod +x /usr/local/bin/getent`)
	a.holds(`user { name = "Alice"; uid = 7000; groups = ["domain users"] }`)
	a.cannotTell(`user { name = "bob"; exists = false }`, "another name")
	// Like musl's, this getent stops at the first name.
	a.fails(`user { name = "none"; exists = false }`+"\n"+`user { name = "deploy"; exists = false }`, "user deploy want absent")
	c.shell(`rm /usr/local/bin/getent /usr/bin/getent; echo 'passwd: files ldap' >/etc/nsswitch.conf`)
	a.holds(`user { name = "deploy" }`, `group { name = "none"; exists = false }`)
	a.cannotTell(`user { name = "alice"; exists = false }`, "getent was not found")
}

func testCron(s system) {
	c := s.copy()
	c.shell(`
		printf '# 0 1 * * * commented\nMAILTO=x\n0  2\t* * *   mine --now\n@reboot early\n' | crontab -u plain -
		printf '0 3 * * * roots # password\n@daily root column\n' | crontab -
		cd /etc/cron.d
		echo '0 4 * * * nobody system' >good; echo '0 5 * * * root dotted' >job.cron; printf '0 6 * * * root unended' >unended
		echo '0 7 * * * root writable' >writable; chmod 666 writable; printf '0 8 * * * root windows\r\n' >windows`)
	c.root.holds(
		`cron { entry = "0 2 * * * mine --now\n"; user = "plain" }`,
		`cron { entry = "@reboot early" }`,
		`cron { entry = "0 4 * * * system"; user = "nobody" }`,
		`cron { entry = "0 4 * * * nobody system" }`,
		`cron { entry = "0 1 * * * commented"; exists = false }`,
		`cron { entry = "0 2 * * * mine"; exists = false }`,
		`cron { entry = "0 4 * * * system"; user = "root"; exists = false }`,
	)
	c.root.check(`cron { entry = "0 3 * * * roots # password"; exists = false }`).
		Fails("cron 1 want absent got a job of root").Withholds("password")
	c.root.fails(`cron { entry = "@daily root column" }`, "no column for the user")
	c.root.fails(`cron { entry = "0 1 * * * commented" }`, "want present got absent")
	for entry, reason := range map[string]string{
		"5 * * * dotted": "its name", "6 * * * unended": "no line end",
		"7 * * * writable": "others may write", "8 * * * windows": "CR",
	} {
		c.root.fails(`cron { entry = "0 `+entry+`" }`, reason)
		c.root.fails(`cron { entry = "0 `+entry+`"; exists = false }`, reason)
	}
	c.plain.holds(`cron { entry = "@reboot early" }`, `cron { entry = "0 4 * * * system" }`,
		`cron { entry = "@daily none"; user = "plain"; exists = false }`)
	c.plain.cannotTell(`cron { entry = "0 3 * * * roots # password"; exists = false }`, "only root")
	c.shell(`chmod 600 /etc/cron.d/good`)
	c.plain.cannotTell(`cron { entry = "@daily none"; user = "plain"; exists = false }`, "/etc/cron.d/good")
	c.shell(`chmod 700 /etc/cron.d`)
	c.plain.cannotTell(`cron { entry = "@daily none"; user = "plain"; exists = false }`, "cannot be listed")
}

// testDirectories uses real modules of NSS. That of nsscache is available while its files exist.
func testDirectories(s system) {
	const noUser, noGroup = `user { name = "alice"; exists = false }`, `group { name = "staffers"; exists = false }`
	c := s.copy()
	list := func(sources string) {
		c.shell(`printf '# passwd: other\npasswd:\t%s\r\n  group : %s' '` + sources + `' '` + sources + `' >/etc/nsswitch.conf`)
	}
	list("files[SUCCESS=return] cache [ NOTFOUND = return ] systemd")
	c.plain.cannotTell(noUser, `"cache"`, "is not available")
	c.root.cannotTell(noGroup, "is not available")
	c.root.holds(`user { name = "plain" }`)
	c.shell(`echo 'bob:x:7001:7000::/:/bin/sh' >/etc/passwd.cache; echo 'root:x:0:' >/etc/group.cache`)
	c.plain.holds(noUser, noGroup, `user { name = "bob"; uid = 7001 }`)

	list("compat")
	c.plain.holds(noUser)
	c.shell(`echo +:::::: >>/etc/passwd`)
	c.plain.cannotTell(noUser, `"nis"`)
	c.shell(`sed -i /^+/d /etc/passwd; chmod 600 /etc/nsswitch.conf`)
	c.plain.cannotTell(noUser, "nsswitch.conf")

	// SSSD is listed on stock systems that never configure it.
	c.shell(`chmod 644 /etc/nsswitch.conf`)
	list("sss files systemd")
	c.plain.holds(noUser, noGroup)
	c.shell(`mkdir -p /etc/sssd/conf.d`)
	c.root.holds(noUser)
	c.shell(`chmod 700 /etc/sssd`)
	c.plain.cannotTell(noUser, "sudo = true")
	c.shell(`touch -d 2020-01-01 /etc/sssd; mkdir -p /run/systemd/system
		printf '#!/bin/sh\necho ConditionResult=no; echo ConditionTimestampMonotonic=5120\n' >/usr/local/bin/systemctl
		chmod +x /usr/local/bin/systemctl`)
	c.plain.holds(noUser)
	c.shell(`touch /etc/sssd/sssd.conf`)
	c.plain.cannotTell(noUser, "sudo = true")
	c.root.cannotTell(noUser, `"sss"`, "is not available")

	// SSSD and winbind say "not found" while they run but cannot reach their servers.
	c.shell(`cd /usr/local/bin
		printf '#!/bin/sh\ncase $2 in *:sss* | *:winbind*) exit 2 ;; esac; exec /usr/bin/getent "$@"\n' >getent; chmod +x getent`)
	c.root.cannotTell(noUser, "sssd-tools")
	c.shell(`cd /usr/local/bin; echo Online >/run/a; echo Offline >/run/b
		printf '#!/bin/sh\n[ $1 = domain-list ] && echo a && echo b || echo Online status: $(cat /run/$2)\n' >sssctl; chmod +x sssctl`)
	c.root.cannotTell(noUser, "offline")
	c.shell(`echo Online >/run/b`)
	c.root.holds(noUser)
	list("files winbind")
	c.root.cannotTell(noUser, "wbinfo")
	c.shell(`ln -s /bin/true /usr/local/bin/wbinfo`)
	c.root.holds(noUser)
}

func testCronIgnores(s system) {
	c := s.copy()
	c.shell(`
		cd /etc/cron.d
		echo '0 1 * * * root fine' >fine
		printf '0 2 * * * /usr/bin/no-user --password\n0 3 * * * root beside\n' >columnless; echo '@daily gone job' >gone
		cd /var/spool/cron
		echo '0 4 * * * appended' >>crontabs/root; echo '0 5 * * * misplaced' >plain; echo '0 6 * * * orphan' >crontabs/left
		chmod 600 plain crontabs/left`)
	for entry, reason := range map[string]string{
		"0 2 * * * /usr/bin/no-user --password": "user", "0 3 * * * beside": "user", "@daily job": "user",
		"0 4 * * * appended": "0600", "0 5 * * * misplaced": "directory", "0 6 * * * orphan": "user",
	} {
		c.root.check(`cron { entry = "` + entry + `" }`).Fails(reason).Withholds("no-user")
	}
	c.root.holds(`cron { entry = "0 1 * * * fine" }`)
	c.shell(`rm /usr/sbin/cron /usr/bin/crontab`)
	c.root.fails(`cron { entry = "0 1 * * * fine" }`, "no cron is installed")
	c.root.holds(`cron { entry = "0 1 * * * other"; exists = false }`)
}
