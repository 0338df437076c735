package oci

import (
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// leafName is the cgroup for all that is no container: the invoker, its helpers and its commands.
const leafName = "invoker"

// useDelegation moves us into a leaf of a version 2 cgroup that is ours to manage. Containers are made beside our own
// group, so they are then inside that one, where the service's limits bind them and systemd leaves theirs alone.
func useDelegation(log *slog.Logger) error {
	text, _ := os.ReadFile("/proc/self/cgroup")
	group, isVersion2 := strings.CutPrefix(strings.TrimSpace(string(text)), "0::")
	dir := path.Join("/sys/fs/cgroup", group)
	// The machine's own root has no type, and may have both processes and children.
	if _, err := os.Stat(path.Join(dir, "cgroup.type")); err != nil || !isVersion2 || path.Base(group) == leafName {
		return nil
	}
	// A root that has a type is that of a container's namespace.
	if group == "/" || isDelegated(dir) {
		return moveAll(dir, path.Join(dir, leafName))
	}
	if _, err := os.Stat("/run/systemd/system"); err == nil {
		log.Warn("systemd may remove containers' limits, since this cgroup is not delegated: "+
			"use tappet-container-worker.service, or systemd-run --scope -p Delegate=yes", "cgroup", group)
	}
	return nil
}

// isDelegated looks for the mark that systemd leaves for Delegate=yes.
func isDelegated(dir string) bool {
	for _, name := range []string{"trusted.delegate", "user.delegate"} {
		if _, err := unix.Getxattr(dir, name, nil); err == nil {
			return true
		}
	}
	return false
}

// moveAll goes on until from is empty, since a process may fork while the others are moved.
func moveAll(from, to string) error {
	if err := os.Mkdir(to, 0o755); err != nil && !errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("make a cgroup for the invoker: %w", err)
	}
	for range 100 {
		members, err := os.ReadFile(path.Join(from, "cgroup.procs"))
		if err != nil || len(members) == 0 {
			return err
		}
		for pid := range strings.FieldsSeq(string(members)) {
			err := os.WriteFile(path.Join(to, "cgroup.procs"), []byte(pid), 0)
			if err != nil && !errors.Is(err, syscall.ESRCH) {
				return fmt.Errorf("move process %s to the invoker's cgroup: %w", pid, err)
			}
		}
	}
	return fmt.Errorf("the cgroup %s has processes that cannot be moved", from)
}
