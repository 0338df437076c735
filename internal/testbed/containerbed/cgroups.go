package containerbed

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const cgroupMount = "/sys/fs/cgroup"

func unifiedOnly() bool {
	_, err := os.Stat(cgroupMount + "/cgroup.controllers")
	return err == nil
}

// ownCgroups returns this process's group in each hierarchy that is mounted.
func ownCgroups() (dirs []string) {
	text, _ := os.ReadFile("/proc/self/cgroup")
	for line := range strings.Lines(string(text)) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		hierarchy := strings.TrimPrefix(fields[1], "name=")
		if hierarchy == "" && !unifiedOnly() {
			hierarchy = "unified"
		}
		dir := filepath.Join(cgroupMount, hierarchy, fields[2])
		if _, err := os.Stat(dir); err == nil {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// makeCgroups makes a group below our own, or in version 2 beside it,
// since there a group with processes has no controllers to give.
func makeCgroups(name string) (groups []string, err error) {
	for _, parent := range ownCgroups() {
		if unifiedOnly() && parent != cgroupMount {
			parent = filepath.Dir(parent)
		}
		group := filepath.Join(parent, name)
		groups = append(groups, group)
		err = errors.Join(err, os.Mkdir(group, 0o755))
		for _, file := range []string{"cpuset.cpus", "cpuset.mems"} {
			if inherited, missing := os.ReadFile(filepath.Join(parent, file)); missing == nil && !unifiedOnly() {
				err = errors.Join(err, os.WriteFile(filepath.Join(group, file), inherited, 0o644))
			}
		}
	}
	return groups, err
}

// below lists the groups at and below these, parents first.
func below(groups []string) (all []string) {
	for _, group := range groups {
		_ = filepath.WalkDir(group, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.IsDir() {
				all = append(all, path)
			}
			return nil
		})
	}
	return all
}

// Members returns the processes in a group.
func Members(group string) (pids []int) {
	text, _ := os.ReadFile(filepath.Join(group, "cgroup.procs"))
	for word := range strings.FieldsSeq(string(text)) {
		if pid, _ := strconv.Atoi(word); pid > 1 {
			pids = append(pids, pid)
		}
	}
	return pids
}

// removeCgroups also ends whatever the tests left running in them.
func removeCgroups(groups []string) {
	for began := time.Now(); len(below(groups)) > 0 && time.Since(began) < 20*time.Second; time.Sleep(10 * time.Millisecond) {
		for _, group := range slices.Backward(below(groups)) {
			for _, pid := range Members(group) {
				_ = syscall.Kill(pid, syscall.SIGKILL)
			}
			_ = syscall.Rmdir(group)
		}
	}
}

// Cgroups lists the tests' groups that belong to containers, whichever engine made them.
func Cgroups() []string {
	return slices.DeleteFunc(below([]string{cgroupMount}), func(group string) bool {
		parent, name := filepath.Split(group)
		return !strings.HasPrefix(name, "tappet-") && !strings.HasPrefix(name, "libpod-") && filepath.Base(parent) != "docker"
	})
}
