package host_test

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/lab"
)

// system is a booted Debian, or a changed copy of it, as a test sees it.
type system struct {
	t                 *testing.T
	debian            *lab.Debian
	directory         string // Of a copy.
	root, plain, sudo auditor
}

// TestDebian shares one boot among its cases. Each makes things under names of its own.
func TestDebian(t *testing.T) {
	t.Parallel()
	d := lab.Workstation(t).BootDebian()
	booted := newSystem(t, d, d.Login, "/")
	in := func(t *testing.T) system {
		t.Helper()
		return system{t, d, "/", booted.root.in(t), booted.plain.in(t), booted.sudo.in(t)}
	}
	// These count processes or sessions, so they run while nothing else does.
	t.Run("processes", func(t *testing.T) { testProcesses(in(t)) })
	t.Run("process names", func(t *testing.T) { testProcessNames(in(t)) })
	t.Run("one execution", func(t *testing.T) { testOneExecution(in(t)) })
	for name, test := range map[string]func(system){
		"files":                   testFiles,
		"file access":             testFileAccess,
		"if_present":              testIfPresent,
		"real access":             testAccessAgrees,
		"hostile paths":           testHostilePaths,
		"certificates":            testCertificates,
		"dpkg":                    testDpkg,
		"rpm":                     testRPM,
		"pacman":                  testPacman,
		"libraries":               testLibraries,
		"version orders":          testVersionOrders,
		"systemd":                 testSystemd,
		"OpenRC":                  testOpenRC,
		"SysV":                    testSysV,
		"ports":                   testPorts,
		"network":                 testNetwork,
		"accounts":                testAccounts,
		"directories":             testDirectories,
		"BusyBox access":          testBusyBoxAccess,
		"cron ignores":            testCronIgnores,
		"units started by others": testUnitsStartedByOthers,
		"secret values":           testSecretValues,
		"dead mount":              testDeadMount,
		"mounts":                  testMounts,
		"cron":                    testCron,
		"kernel and system":       testSystem,
		"beside":                  testBeside,
		"BusyBox":                 testBusyBox,
		"bash as sh":              testBash,
		"missing tools":           testMissingTools,
		"hidden processes":        testHiddenProcesses,
		"five thousand":           testManyBlocks,
		"same as serverspec":      testServerspecAgrees,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(in(t))
		})
	}
}

func newSystem(t *testing.T, d *lab.Debian, login lab.Login, directory string) system {
	t.Helper()
	return system{
		t, d, directory, newAuditor(t, login), newAuditor(t, login.As(lab.PlainUser)),
		newAuditor(t, login.As(lab.SudoUser), "sudo = true"),
	}
}

// shell runs a script as root, under "sh -e", and returns its output.
func (s system) shell(script string) string {
	s.t.Helper()
	cmd := s.debian.Command("chroot", s.directory, "/bin/sh", "-es")
	cmd.Stdin = strings.NewReader("{\n" + script + "\n} </dev/null")
	output, err := cmd.CombinedOutput()
	if err != nil {
		s.t.Fatalf("%v:\n%s", err, output)
	}
	return string(output)
}

var copies atomic.Int32

// copy returns a copy of the system's files that nothing has booted, behind an
// SSH server of its own. It shares the system's processes and network.
func (s system) copy() system {
	s.t.Helper()
	return s.enclose(`mkdir upper work; mount -t overlay -o lowerdir=/,upperdir=upper,workdir=work overlay root`)
}

// enclose is copy for the files that a script puts into ./root.
func (s system) enclose(script string) system {
	s.t.Helper()
	login := s.debian.Login
	login.Port = 2200 + int(copies.Add(1))
	directory := fmt.Sprintf("/run/copies/%d", login.Port)
	s.shell(fmt.Sprintf(`
		mkdir -p %[1]s; mount -t tmpfs -o mode=755 tmpfs %[1]s; cd %[1]s; mkdir root
		%[2]s
		mkdir -p root/proc root/dev root/sys
		mount -t proc proc root/proc; for shared in dev sys; do mount --rbind /$shared root/$shared; mount --make-rprivate root/$shared; done
		/usr/sbin/sshd -p %[3]d -o ChrootDirectory=%[1]s/root -o PidFile=none`, directory, script, login.Port))
	s.debian.WaitForPort(login.Port)
	return newSystem(s.t, s.debian, login, directory+"/root")
}
