package lab

import (
	"os"
	"runtime"

	"golang.org/x/sys/unix"
)

// inNamespace calls f on a thread in the named network namespace. Sockets that f opens stay there.
func inNamespace(path string, f func() error) error {
	namespace, err := os.Open(path)
	if err != nil {
		return err
	}
	defer namespace.Close()
	done := make(chan error)
	go func() {
		runtime.LockOSThread() // Never unlocked, so that no other goroutine gets this thread.
		if err := unix.Setns(int(namespace.Fd()), unix.CLONE_NEWNET); err != nil {
			done <- err
			return
		}
		done <- f()
	}()
	return <-done
}

// The main thread must never enter a machine: it outlives its goroutine, and /proc/self shows its namespace.
// Locking it during initialisation keeps it for the main goroutine.
func init() { runtime.LockOSThread() }

// openTUN creates a network device that lasts until the file is closed.
func openTUN(name string) (*os.File, error) {
	request, err := unix.NewIfreq(name)
	if err != nil {
		return nil, err
	}
	request.SetUint16(unix.IFF_TUN | unix.IFF_NO_PI)
	fd, err := unix.Open("/dev/net/tun", unix.O_RDWR|unix.O_CLOEXEC|unix.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	if err := unix.IoctlIfreq(fd, unix.TUNSETIFF, request); err != nil {
		_ = unix.Close(fd)
		return nil, err
	}
	return os.NewFile(uintptr(fd), name), nil
}

func freeze(pid int) { _ = unix.Kill(pid, unix.SIGSTOP) }
