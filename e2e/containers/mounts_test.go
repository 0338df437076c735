package containers

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sys/unix"

	"tappet/internal/testbed"
	"tappet/internal/testbed/containerbed"
)

// sharedMounts sets up mounts as systemd does, and stays to keep the namespace. It is given a folder for a data disk.
// It must run only after "unshare --mount --propagation private", or the test could damage the machine.
const sharedMounts = `set -e
mount --make-rshared /
mount -t tmpfs data-disk "$1"
mkdir "$1/nested"
mount -t tmpfs nested-disk "$1/nested"
mount -t tmpfs run /run
mkdir /run/media
mount -t tmpfs removable-disk /run/media
echo mounted
exec sleep 3600`

// sharedHost is a mount namespace that stands for a systemd host.
type sharedHost struct {
	t    testing.TB
	pid  int
	disk string
}

func newSharedHost(t testing.TB) sharedHost {
	disk := t.TempDir()
	cmd := exec.Command("unshare", "--mount", "--propagation", "private", "sh", "-c", sharedMounts, "sh", disk)
	testbed.Start(t, cmd).AwaitLine(0, "mounted")
	return sharedHost{t, cmd.Process.Pid, disk}
}

// enter makes cmd run on the host.
func (h sharedHost) enter(cmd *exec.Cmd) *exec.Cmd {
	cmd.Args = slices.Concat([]string{"nsenter", "--mount", "--target", fmt.Sprint(h.pid), cmd.Path}, cmd.Args[1:])
	cmd.Path = testbed.Need(h.t, "nsenter")
	return cmd
}

func mountinfo(pid int) string { return fmt.Sprintf("/proc/%d/mountinfo", pid) }

// watch returns a check that nothing has been mounted or unmounted since, even for a moment.
func (h sharedHost) watch() (mustBeUnchanged func(when string)) {
	read := func() []string {
		text, err := os.ReadFile(mountinfo(h.pid))
		testbed.Must(h.t, err)
		return strings.Split(string(text), "\n")
	}
	// With os.Open, Go's own poller would take the kernel's notice of a change.
	table, err := unix.Open(mountinfo(h.pid), unix.O_RDONLY|unix.O_CLOEXEC, 0)
	testbed.Must(h.t, err)
	h.t.Cleanup(func() { _ = unix.Close(table) })
	before := read()
	return func(when string) {
		h.t.Helper()
		if diff := cmp.Diff(before, read()); diff != "" {
			h.t.Fatalf("the host's mounts have changed %s (-before +now):\n%s", when, diff)
		}
		if changed, _ := unix.Poll([]unix.PollFd{{Fd: int32(table), Events: unix.POLLPRI}}, 0); changed > 0 {
			h.t.Fatalf("the host's mounts changed for a moment %s", when)
		}
	}
}

func TestContainersLeaveSharedMountsAlone(t *testing.T) {
	site := on(t, containerbed.Runc)
	host := newSharedHost(t)
	mustBeUnchanged := host.watch()

	dir := project("f: {image: %q, secrets: {key: tappet.yaml}}", site.probe()).Dir(t)
	listen, api := testbed.FreeAddress(t), testbed.FreeAddress(t)
	cmd := host.enter(testbed.Command(t, "up", dir, "--listen", listen, "--admin", api))
	cmd.Env = append(cmd.Env, site.env...)
	up := testbed.Start(t, cmd)
	up.AwaitLine(0, "ready: calls")
	reply := testbed.NewGateway(t, listen).Do(call{Target: "f"})
	mustBeUnchanged("while a container started")
	site.report(reply)

	// A disk that the host unmounts must not stay mounted in a container's or a helper's namespace.
	testbed.Must(t, host.enter(exec.Command("umount", host.disk+"/nested", host.disk, "/run/media")).Run())
	mustBeUnchanged = host.watch()
	started := children(testbed.NewAdmin(t, api).Member("local").Pid)
	helpers := 0
	for pid, name := range started {
		if name == "slirp4netns" {
			helpers++
		}
		if mounts, _ := os.ReadFile(mountinfo(pid)); strings.Contains(string(mounts), "-disk ") {
			t.Errorf("%s keeps a disk that the host has unmounted:\n%s", name, mounts)
		}
	}
	if helpers == 0 {
		t.Errorf("the test sees no network helper among %v", started)
	}

	up.Stop(testbed.Patience)
	mustBeUnchanged("while the containers stopped")
}
