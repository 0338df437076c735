package doctor

import (
	"strings"
	"testing"
	"testing/fstest"
)

func TestCgroups(t *testing.T) {
	for name, c := range map[string]struct {
		mount   fstest.MapFS
		verdict verdict
		detail  string
	}{
		"version 2": {
			fstest.MapFS{"cgroup.controllers": {Data: []byte("cpuset cpu memory pids\n")}}, fine, "version 2",
		},
		"cpuset is not cpu": {
			fstest.MapFS{"cgroup.controllers": {Data: []byte("cpuset memory pids\n")}}, limited, "controllers: cpu",
		},
		"version 1": {
			fstest.MapFS{"cpu/cgroup.procs": {}, "memory/cgroup.procs": {}, "pids/cgroup.procs": {}}, fine, "version 1",
		},
		"version 1, no memory": {
			fstest.MapFS{"cpu/cgroup.procs": {}, "pids/cgroup.procs": {}}, limited, "controllers: memory",
		},
		"nothing is mounted": {fstest.MapFS{}, limited, "cpu, memory, pids"},
	} {
		if got := checkCgroups(c.mount); got.Verdict != c.verdict || !strings.Contains(got.Detail, c.detail) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}
