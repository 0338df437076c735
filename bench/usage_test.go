package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"tappet/internal/testbed"
)

// exactCPU is the time that a process's living threads have run. Unlike cpuSeconds, it is not rounded to 10 ms.
func exactCPU(b *testing.B, pid int) (total time.Duration) {
	threads, err := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid))
	testbed.Must(b, err)
	for _, thread := range threads {
		text, err := os.ReadFile(thread)
		testbed.Must(b, err)
		var ran time.Duration
		_, err = fmt.Sscan(string(text), &ran)
		testbed.Must(b, err)
		total += ran
	}
	return total
}

func cpuSeconds(b *testing.B, pid int) float64 {
	if pid == 0 {
		return 0
	}
	times, err := (&process.Process{Pid: int32(pid)}).Times()
	testbed.Must(b, err)
	return times.User + times.System
}

// peakMiB is the most that the process has had resident.
func peakMiB(b *testing.B, pid int) float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	testbed.Must(b, err)
	_, line, _ := strings.Cut(string(status), "VmHWM:")
	var kiB float64
	_, err = fmt.Sscan(line, &kiB)
	testbed.Must(b, err)
	return kiB / 1024
}
