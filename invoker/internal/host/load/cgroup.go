package load

import (
	"errors"
	"io/fs"
	"iter"
	"math"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"
)

// cgroups reads this process's control groups, of either version, below the root of a file system.
type cgroups struct{ root fs.FS }

func ownCgroups() cgroups { return cgroups{os.DirFS("/")} }

const mountPoint = "sys/fs/cgroup"

// lineage yields this process's group under a controller and then its ancestors, whose limits bind it too.
// The controller "" is version 2. In a container the upper part of the path is not mounted, and reads as no limit.
func (c cgroups) lineage(controller string) iter.Seq[string] {
	return func(yield func(string) bool) {
		text, _ := fs.ReadFile(c.root, "proc/self/cgroup")
		for line := range strings.Lines(string(text)) {
			fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
			if len(fields) < 3 || !slices.Contains(strings.Split(fields[1], ","), controller) {
				continue
			}
			for group := path.Clean("/" + fields[2]); yield(group) && group != "/"; {
				group = path.Dir(group)
			}
			return
		}
	}
}

// numbers returns the words of a file that are positive numbers. "max" and -1 both mean no limit, and are left out.
func (c cgroups) numbers(parts ...string) []float64 {
	text, _ := fs.ReadFile(c.root, path.Join(mountPoint, path.Join(parts...)))
	var numbers []float64
	for word := range strings.FieldsSeq(string(text)) {
		if n, err := strconv.ParseFloat(word, 64); err == nil && n >= 0 {
			numbers = append(numbers, n)
		}
	}
	return numbers
}

type cpuLimit struct {
	cpus float64
	// usage returns the counters whose first is the group's CPU time, in units of so many seconds.
	usage func() []float64
	unit  float64
}

// cpuLimit finds the tightest quota.
func (c cgroups) cpuLimit() (tightest cpuLimit, limited bool) {
	consider := func(quotaAndPeriod []float64, unit float64, usage ...string) {
		if len(quotaAndPeriod) != 2 || len(c.numbers(usage...)) == 0 {
			return
		}
		if cpus := quotaAndPeriod[0] / quotaAndPeriod[1]; !limited || cpus < tightest.cpus {
			tightest = cpuLimit{cpus, func() []float64 { return c.numbers(usage...) }, unit}
			limited = true
		}
	}
	for group := range c.lineage("") {
		consider(c.numbers(group, "cpu.max"), 1e-6, group, "cpu.stat")
	}
	accounted := slices.Collect(c.lineage("cpuacct"))
	for group := range c.lineage("cpu") {
		quota := append(c.numbers("cpu", group, "cpu.cfs_quota_us"), c.numbers("cpu", group, "cpu.cfs_period_us")...)
		// Version 1 may count CPU time in a tree of its own.
		if len(accounted) > 0 && !slices.Contains(accounted, group) {
			group = accounted[0]
		}
		consider(quota, 1e-9, "cpuacct", group, "cpuacct.usage")
	}
	return tightest, limited
}

func (l cpuLimit) sampler(now func() time.Time) func() (sample, error) {
	start := now()
	return func() (sample, error) {
		usage := l.usage()
		if len(usage) == 0 {
			return sample{}, errors.New("the cgroup is gone")
		}
		return sample{usage[0] * l.unit, now().Sub(start).Seconds() * l.cpus}, nil
	}
}

func (c cgroups) memoryLimit() int64 {
	limits := []float64{math.MaxInt64 / 2}
	for group := range c.lineage("") {
		limits = append(limits, c.numbers(group, "memory.max")...)
	}
	for group := range c.lineage("memory") {
		limits = append(limits, c.numbers("memory", group, "memory.limit_in_bytes")...)
	}
	return int64(slices.Min(limits))
}
