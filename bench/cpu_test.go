package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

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
