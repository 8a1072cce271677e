package lab

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/gofrs/flock"
)

// bootstrapScript installs the packages $1 of the release $3 into $2, from the machine's own sources and proxy.
const bootstrapScript = `
	. /etc/os-release
	apt-config dump Acquire::http Acquire::https >"$2.apt.conf"
	apt-get indextargets --format 'deb $(REPO_URI) $(RELEASE) $(COMPONENT)' 'Origin: Debian' 'Created-By: Packages' |
		sed "s/ $VERSION_CODENAME/ $3/" |
		mmdebstrap --variant=apt --include="$1" --aptopt="$2.apt.conf" --dpkgopt=force-unsafe-io "$3" "$2" -
	chroot "$2" sh -ec "$4"
	rm "$2.apt.conf"`

// serveImages installs the images that tests ask for on a socket.
func serveImages() (socket string, stop func(), err error) {
	dir, err := os.MkdirTemp("/tmp", "lab-images") // The tests have their own /run and /var.
	if err != nil {
		return "", nil, err
	}
	socket = filepath.Join(dir, "socket")
	listener, err := net.Listen("unix", socket)
	if err != nil {
		return "", nil, err
	}
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go answerImageRequest(conn)
		}
	}()
	return socket, func() { _ = errors.Join(listener.Close(), os.Remove(dir)) }, nil
}

func answerImageRequest(conn net.Conn) {
	defer conn.Close()
	var wanted Image
	var answer imageAnswer
	err := json.NewDecoder(conn).Decode(&wanted)
	if err == nil {
		answer.Root, err = install(wanted)
	}
	if err != nil {
		answer.Error = err.Error()
	}
	_ = json.NewEncoder(conn).Encode(answer) // The test may have ended.
}

// install returns the cached root file system, which it builds if need be.
func install(wanted Image) (string, error) {
	if release, _ := os.ReadFile("/etc/os-release"); !strings.Contains(string(release), "\nID=debian\n") {
		return "", errors.New("this test needs Debian, whose package sources it uses")
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	digest := sha256.Sum256(fmt.Append(nil, wanted, bootstrapScript))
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
	cmd := exec.Command("sh", "-ec", bootstrapScript, "sh", wanted.Packages, partial, wanted.Release, wanted.Setup)
	// If it is killed, its mounts of /dev and /sys must not stay in a directory that the next run removes.
	cmd.SysProcAttr = &syscall.SysProcAttr{Unshareflags: syscall.CLONE_NEWNS}
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("installing Debian (has apt-get update been run?): %w\n%s", err, out)
	}
	return image, os.Rename(partial, image)
}
