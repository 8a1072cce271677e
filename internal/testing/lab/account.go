package lab

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// Sudo says whether an account may use sudo.
type Sudo int

// The ways to grant sudo.
const (
	NoSudo Sudo = iota
	SudoWithoutPassword
	SudoWithPassword
	SudoOnlyOnTerminal // without a password, under requiretty
)

// AccountOptions describes an account. The zero value has /bin/sh, no password and no sudo.
type AccountOptions struct {
	Password string
	Shell    string            // a program's name, such as "tcsh"
	Files    map[string]string // contents by path below the home directory, such as ".bashrc"
	Sudo     Sudo
}

// Account is a user of the workstation and of every machine but a [Debian]. It exists only in the lab's copy of /etc.
type Account struct {
	Name, Home string
}

// accountFiles is held while /etc/passwd and its kin are changed: useradd gives up when they are locked.
var accountFiles sync.Mutex

// NewAccount creates an account with a name of its own.
func NewAccount(t testing.TB, options AccountOptions) Account {
	t.Helper()
	NeedIsolation(t)
	workstation := Workstation(t)
	name := fmt.Sprintf("user%d", serial.Add(1))
	home := filepath.Join(homesDir, name)

	accountFiles.Lock()
	defer accountFiles.Unlock()
	// sshd takes useradd's own "no password" for a locked account.
	workstation.Run("useradd", "--password=*", "--no-log-init", "--user-group", "--create-home", "--skel=/dev/null",
		"--home-dir", home, "--shell", Need(t, cmp.Or(options.Shell, "sh")), name)
	if options.Password != "" {
		cmd := workstation.Command("chpasswd")
		cmd.Stdin = strings.NewReader(name + ":" + options.Password + "\n")
		output(t, cmd)
	}
	for path, content := range options.Files {
		writeFile(t, filepath.Join(home, path), content, 0o644)
	}
	workstation.Run("chown", "-R", name+":", home)
	if options.Sudo != NoSudo {
		Need(t, "sudo")
		writeFile(t, "/etc/sudoers.d/"+name, options.Sudo.rules(name), 0o440)
	}
	return Account{Name: name, Home: home}
}

func (s Sudo) rules(user string) string {
	if s == SudoWithPassword {
		return user + " ALL=(ALL:ALL) ALL\n"
	}
	rules := user + " ALL=(ALL:ALL) NOPASSWD: ALL\n"
	if s == SudoOnlyOnTerminal {
		rules += "Defaults:" + user + " requiretty\n"
	}
	return rules
}
