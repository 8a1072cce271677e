package lab

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"regexp"
	"runtime"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// isolate returns only in the process that is to run the tests. The test binary runs three times: outside the
// namespaces, as their init, and as init's child. When init ends, the kernel ends all that the tests left.
func isolate() {
	stage := os.Getenv(stageVariable)
	if stage == stageTests || os.Geteuid() != 0 {
		return
	}
	var code int
	var err error
	if stage == stageInit {
		code, err = runInit()
	} else {
		code, err = runOutside()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "lab:", err)
		code = 1
	}
	syscall.Exit(code) // os.Exit would sleep for a second under the race detector.
}

func runOutside() (int, error) {
	env, err := goCaches()
	if err != nil {
		return 0, err
	}
	socket, stop, err := serveImages()
	if err != nil {
		return 0, err
	}
	defer stop()
	env = append(env, imagesVariable+"="+socket)
	cgroup := claimCgroup()
	defer removeCgroup(cgroup)

	runtime.LockOSThread() // Pdeathsig follows the thread that started the child.
	cmd, err := startSelf(append(env, stageVariable+"="+stageInit, cgroupVariable+"="+cgroup), &syscall.SysProcAttr{
		Cloneflags: unix.CLONE_NEWNET | unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWUTS | unix.CLONE_NEWIPC,
		Pdeathsig:  unix.SIGKILL,
	})
	if errors.Is(err, unix.EPERM) {
		return 0, fmt.Errorf("root may not create namespaces here; run the tests as another user: %w", err)
	}
	if err != nil {
		return 0, err
	}
	_ = cmd.Wait() // The exit code says it all.
	return cmd.ProcessState.ExitCode(), nil
}

func runInit() (int, error) {
	if os.Getpid() != 1 {
		return 0, fmt.Errorf("%s must not be set by hand", stageVariable)
	}
	for _, step := range []func() error{mountPrivateFiles, writeSystemFiles, startNetwork, resetEnvironment} {
		if err := step(); err != nil {
			return 0, err
		}
	}
	cmd, err := startSelf([]string{stageVariable + "=" + stageTests}, nil)
	if err != nil {
		return 0, err
	}
	for { // Reap orphans too: a zombie would look like a process that survived.
		var status unix.WaitStatus
		pid, err := unix.Wait4(-1, &status, 0, nil)
		if err != nil && !errors.Is(err, unix.EINTR) {
			return 0, err
		}
		if pid == cmd.Process.Pid {
			return status.ExitStatus(), nil
		}
	}
}

// startSelf starts the test binary again, and passes signals on to it.
func startSelf(env []string, attributes *syscall.SysProcAttr) (*exec.Cmd, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(self, os.Args[1:]...)
	cmd.Env = append(os.Environ(), env...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	cmd.SysProcAttr = attributes
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, unix.SIGINT, unix.SIGTERM, unix.SIGQUIT)
	go func() {
		for s := range signals {
			_ = cmd.Process.Signal(s)
		}
	}()
	return cmd, nil
}

// goCaches pins the settings that the go command would otherwise derive from the home directory.
func goCaches() ([]string, error) {
	out, err := exec.Command("go", "env", "-json", "GOCACHE", "GOMODCACHE", "GOPATH", "GOENV").Output()
	if err != nil {
		return nil, fmt.Errorf("go env: %w", err)
	}
	var settings map[string]string
	if err := json.Unmarshal(out, &settings); err != nil {
		return nil, err
	}
	var env []string
	for name, value := range settings {
		env = append(env, name+"="+value)
	}
	return env, nil
}

func mountPrivateFiles() error {
	out, err := exec.Command("sh", "-ec", `
		mount --make-rprivate /
		mount -t proc proc /proc
		mount -t tmpfs -o mode=755 tmpfs /run
		mkdir -p /run/sshd /run/lock "$1/root"
		mkdir -m 1777 /run/lab/tmp
		for dir in etc var; do
			layer=/run/lab/$dir
			mkdir -p $layer/upper $layer/work
			mount -t overlay -o lowerdir=/$dir,upperdir=$layer/upper,workdir=$layer/work overlay /$dir
		done`, "sh", homesDir).CombinedOutput()
	if err != nil {
		return fmt.Errorf("mounting private file systems: %w: %s", err, out)
	}
	return nil
}

func writeSystemFiles() error {
	passwd, err := os.ReadFile("/etc/passwd")
	if err != nil {
		return err
	}
	// OpenSSH takes the home directory from here, not from HOME.
	rootEntry := regexp.MustCompile(`(?m)^root:.*$`)
	for path, content := range map[string]string{
		"/etc/passwd":        rootEntry.ReplaceAllString(string(passwd), "root:x:0:0:root:"+homesDir+"/root:/bin/sh"),
		"/etc/hosts":         baseHosts,
		"/etc/resolv.conf":   resolvConf,
		"/etc/nsswitch.conf": "passwd: files\ngroup: files\nshadow: files\nhosts: files dns\n",
	} {
		// Removed first, since it may be a link that leads out of the overlay.
		if err := errors.Join(os.RemoveAll(path), os.WriteFile(path, []byte(content), 0o644)); err != nil {
			return err
		}
	}
	return nil
}

func startNetwork() error {
	if err := unix.Sethostname([]byte(hostname)); err != nil {
		return err
	}
	ip, err := lookPath("ip")
	if err != nil {
		return err
	}
	if out, err := exec.Command(ip, "link", "set", "lo", "up").CombinedOutput(); err != nil {
		return fmt.Errorf("starting loopback: %w: %s", err, out)
	}
	_, err = startResolver()
	return err
}

func resetEnvironment() error {
	errs := []error{os.Setenv("HOME", homesDir+"/root"), os.Setenv("TMPDIR", "/run/lab/tmp")}
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		if name == "SSH_AUTH_SOCK" || strings.HasPrefix(name, "XDG_") || strings.HasSuffix(strings.ToLower(name), "_proxy") {
			errs = append(errs, os.Unsetenv(name))
		}
	}
	return errors.Join(errs...)
}
