package lab

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/gofrs/flock"
)

const debianPackages = "acl,busybox,ca-certificates,cron,dbus,e2fsprogs,iproute2,kmod,libnss-cache,libnss-nis,libnss-sss," +
	"nginx-light,openrc,openssh-server,pacman-package-manager,procps,python3-pip,rpm,ruby,sudo,systemd,systemd-sysv"

// bootstrapScript installs the machine's own release of Debian into $2, from the machine's own sources and proxy.
const bootstrapScript = `
	. /etc/os-release
	apt-config dump Acquire::http Acquire::https >"$2.apt.conf"
	apt-get indextargets --format 'deb $(REPO_URI) $(RELEASE) $(COMPONENT)' 'Origin: Debian' 'Created-By: Packages' |
		mmdebstrap --variant=apt --include="$1" --aptopt="$2.apt.conf" "$VERSION_CODENAME" "$2" -
	rm "$2.apt.conf"`

// debianImage returns the cached root file system, which it builds if need be, or "" on a machine that cannot.
func debianImage() (string, error) {
	if !canBootstrap() {
		return "", nil
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	digest := sha256.Sum256([]byte(debianPackages + bootstrapScript))
	image := filepath.Join(cache, "terraform-provider-validate", fmt.Sprintf("debian-%x", digest[:6]))
	if err := os.MkdirAll(filepath.Dir(image), 0o700); err != nil {
		return "", err
	}
	lock := flock.New(image + ".lock")
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()
	if _, err := os.Stat(image); !errors.Is(err, os.ErrNotExist) {
		return image, err
	}

	partial := image + ".partial"
	if err := os.RemoveAll(partial); err != nil {
		return "", err
	}
	fmt.Fprintln(os.Stderr, "lab: installing Debian into", image)
	cmd := exec.Command("sh", "-ec", bootstrapScript, "sh", debianPackages, partial)
	// If it is killed, its mounts of /dev and /sys must not stay in a directory that the next run removes.
	cmd.SysProcAttr = &syscall.SysProcAttr{Unshareflags: syscall.CLONE_NEWNS}
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("installing Debian (has apt-get update been run?): %w\n%s", err, out)
	}
	return image, os.Rename(partial, image)
}

func canBootstrap() bool {
	_, err := exec.LookPath("mmdebstrap")
	release, _ := os.ReadFile("/etc/os-release")
	return err == nil && strings.Contains(string(release), "\nID=debian\n")
}
