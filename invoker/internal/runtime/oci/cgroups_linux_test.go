package oci

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/fstest"
)

func TestCgroupParents(t *testing.T) {
	for _, test := range []struct {
		own         string
		files, want []string
	}{
		{"0::/system.slice/tappet.service\n", []string{"cgroup.controllers"}, []string{"/sys/fs/cgroup/system.slice"}},
		{"0::/\n", []string{"cgroup.controllers"}, []string{"/sys/fs/cgroup"}},
		{
			"4:name=systemd:/a\n3:cpu,cpuacct:/outer/mine\n2:rdma:/\n0::/a\n", []string{
				"systemd/a/tasks", "cpu,cpuacct/tasks", "unified/a/cgroup.procs",
			},
			[]string{"/sys/fs/cgroup/systemd/a", "/sys/fs/cgroup/cpu,cpuacct", "/sys/fs/cgroup/unified"},
		},
	} {
		root := fstest.MapFS{"proc/self/cgroup": {Data: []byte(test.own)}}
		for _, file := range test.files {
			root["sys/fs/cgroup/"+file] = &fstest.MapFile{}
		}
		if got := cgroupParents(root); !slices.Equal(got, test.want) {
			t.Errorf("%q: got %q, want %q", test.own, got, test.want)
		}
	}
}

func TestOutOfMemoryInBothVersions(t *testing.T) {
	for _, test := range []struct {
		file, text string
		want       bool
	}{
		{"memory.events", "max 9\noom 1\noom_kill 1\noom_group_kill 0\n", true},
		{"memory.events", "max 9\noom 1\noom_kill 0\n", false},
		{"memory.oom_control", "oom_kill_disable 0\nunder_oom 0\noom_kill 2\n", true},
		{"memory.oom_control", "oom_kill_disable 1\nunder_oom 0\n", false},
	} {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, test.file), []byte(test.text), 0o600); err != nil {
			t.Fatal(err)
		}
		if got := (cgroup{[]string{"/absent", filepath.Dir(dir)}, filepath.Base(dir)}).ranOutOfMemory(); got != test.want {
			t.Errorf("%+v: got %t", test, got)
		}
	}
}
