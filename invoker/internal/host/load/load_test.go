package load

import (
	"errors"
	"testing"
	"testing/fstest"
	"time"
)

func tree(membership string, files map[string]string) fstest.MapFS {
	root := fstest.MapFS{"proc/self/cgroup": {Data: []byte(membership)}}
	for name, text := range files {
		root[mountPoint+"/"+name] = &fstest.MapFile{Data: []byte(text)}
	}
	return root
}

func TestLimits(t *testing.T) {
	for name, c := range map[string]struct {
		root          fstest.MapFS
		cpus, seconds float64
		memory        int64
	}{
		"version 2, with the tighter limits on a parent": {tree("0::/a/b\n", map[string]string{
			"a/b/cpu.max": "400000 100000", "a/b/cpu.stat": "usage_usec 1000000\nuser_usec 5", "a/b/memory.max": "max",
			"a/cpu.max": "50000 100000", "a/cpu.stat": "usage_usec 3000000\nuser_usec 5", "a/memory.max": "1024",
		}), 0.5, 3, 1024},
		"version 1, in a container": {tree("4:cpu,cpuacct:/docker/x\n3:memory:/docker/x\n", map[string]string{
			"cpu/cpu.cfs_quota_us": "200000", "cpu/cpu.cfs_period_us": "100000", "cpuacct/cpuacct.usage": "2000000000", "memory/memory.limit_in_bytes": "2048",
		}), 2, 2, 2048},
		"no quota": {tree("4:cpu,cpuacct:/\n0::/\n", map[string]string{
			"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000", "cpuacct/cpuacct.usage": "1", "cpu.max": "max 100000", "cpu.stat": "usage_usec 1", "memory.max": "1",
		}), 0, 0, 1},
	} {
		limit, limited := cgroups{c.root}.cpuLimit()
		if memory := (cgroups{c.root}).memoryLimit(); limited != (c.cpus > 0) || limit.cpus != c.cpus || memory != c.memory {
			t.Errorf("%s: %v CPUs and %d bytes", name, limit.cpus, memory)
		}
		if limited {
			if got, err := limit.sampler(time.Now)(); err != nil || got.used != c.seconds {
				t.Errorf("%s: %+v, %v", name, got, err)
			}
		}
	}
}

func TestMeterForgetsAfterASecond(t *testing.T) {
	var now sample
	var broken error
	m := &Meter{read: func() (sample, error) { return now, broken }}
	samples := m.record(nil)
	for i, c := range []struct{ used, want float64 }{
		{1, 100}, {0, 50}, {0.5, 50}, {0.5, 50}, {0, 40}, {0, 20}, {0, 20}, {0, 10}, {0, 0},
	} {
		now = sample{now.used + c.used, now.available + 1}
		samples = m.record(samples)
		if m.Percent() != c.want {
			t.Errorf("after period %d: %v%%, want %v%%", i, m.Percent(), c.want)
		}
	}
	broken = errors.New("gone")
	m.record(samples)
	if m.Percent() != 100 {
		t.Errorf("a load that cannot be read counts as %v%%", m.Percent())
	}
}
