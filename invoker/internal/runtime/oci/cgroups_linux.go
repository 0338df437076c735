package oci

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strconv"
	"strings"
	"syscall"
	"time"

	"tappet/internal/util/backoff"
)

func ownCgroupParents() []string { return cgroupParents(os.DirFS("/")) }

// cgroupParents returns the folders in which runc makes a group whose path is relative.
// In version 1 that is our own group of each hierarchy. In version 2 it is the parent of ours,
// since a group with processes cannot share out its controllers.
func cgroupParents(root fs.FS) (parents []string) {
	const mount = "sys/fs/cgroup"
	text, _ := fs.ReadFile(root, "proc/self/cgroup")
	_, err := fs.Stat(root, mount+"/cgroup.controllers")
	version2 := err == nil
	for line := range strings.Lines(string(text)) {
		fields := strings.SplitN(strings.TrimSuffix(line, "\n"), ":", 3)
		if len(fields) < 3 {
			continue
		}
		hierarchy, group := strings.TrimPrefix(fields[1], "name="), fields[2]
		if version2 && hierarchy == "" {
			return []string{path.Join("/", mount, path.Dir(group))}
		} else if hierarchy == "" {
			// Beside version 1, runc makes its version 2 group at the top, wherever we are.
			hierarchy, group = "unified", "/"
		}
		// In a container, our own group may be what is mounted.
		for _, dir := range []string{path.Join(mount, hierarchy, group), path.Join(mount, hierarchy)} {
			if _, err := fs.Stat(root, dir); err == nil {
				parents = append(parents, "/"+dir)
				break
			}
		}
	}
	return parents
}

// cgroup is one container's group in every hierarchy.
type cgroup struct {
	parents []string
	name    string
}

// number reads the first of the files that exists, which have different names in the two versions.
// It returns the number that follows key.
func (c cgroup) number(key string, files ...string) int64 {
	for _, parent := range c.parents {
		for _, file := range files {
			if text, err := os.ReadFile(path.Join(parent, c.name, file)); err == nil {
				var n int64
				_, rest, _ := strings.Cut(string(text), key)
				_, _ = fmt.Sscan(rest, &n)
				return n
			}
		}
	}
	return 0
}

func (c cgroup) memoryUsed() int64 { return c.number("", "memory.current", "memory.usage_in_bytes") }

func (c cgroup) ranOutOfMemory() bool {
	return c.number("oom_kill ", "memory.events", "memory.oom_control") > 0
}

// setQuota keeps the period. The file has another name in each version, and takes the same text.
func (c cgroup) setQuota(microseconds int64) error {
	for _, parent := range c.parents {
		for _, name := range []string{"cpu.max", "cpu.cfs_quota_us"} {
			file := path.Join(parent, c.name, name)
			if _, err := os.Stat(file); err == nil {
				return os.WriteFile(file, []byte(strconv.FormatInt(microseconds, 10)), 0)
			}
		}
	}
	return errors.New("its cgroup has no CPU controller")
}

// canLimitSwap is false in version 1 without swap accounting, where runc would refuse the limit.
func (c cgroup) canLimitSwap() bool {
	for _, parent := range c.parents {
		if _, err := os.Stat(path.Join(parent, "memory.limit_in_bytes")); err == nil {
			_, err = os.Stat(path.Join(parent, "memory.memsw.limit_in_bytes"))
			return err == nil
		}
	}
	return true
}

// expectMove speeds up runc by moving us to the cgroup that we are already in. The first move in a while waits
// for a grace period in the kernel, and the next does not. So runc's wait passes while runc is still loading.
// Only in version 1, which has the tasks file, is the parent our own group.
func (c cgroup) expectMove() {
	for _, parent := range c.parents {
		if _, err := os.Stat(path.Join(parent, "pids.max")); err != nil && path.Base(parent) != "pids" {
			continue
		}
		if _, err := os.Stat(path.Join(parent, "tasks")); err == nil {
			_ = os.WriteFile(path.Join(parent, "cgroup.procs"), []byte("0"), 0)
		}
		return
	}
}

func (c cgroup) remove() (err error) {
	for _, parent := range c.parents {
		err = errors.Join(err, removeCgroup(path.Join(parent, c.name)))
	}
	return err
}

// removeCgroup kills whatever is in the group. A container cannot make groups below its own.
func removeCgroup(dir string) error {
	retry := backoff.New(2*time.Millisecond, 50*time.Millisecond)
	for began := time.Now(); ; time.Sleep(retry.NextBackOff()) {
		err := syscall.Rmdir(dir)
		if err == nil || errors.Is(err, fs.ErrNotExist) {
			return nil
		} else if !errors.Is(err, syscall.EBUSY) || time.Since(began) > 10*time.Second {
			return fmt.Errorf("remove the cgroup %s: %w", dir, err)
		}
		members, _ := os.ReadFile(path.Join(dir, "cgroup.procs"))
		for member := range strings.FieldsSeq(string(members)) {
			if pid, _ := strconv.Atoi(member); pid > 1 {
				_ = syscall.Kill(pid, syscall.SIGKILL)
			}
		}
	}
}
