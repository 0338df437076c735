package testbed

import (
	"slices"
	"syscall"
	"testing"

	"github.com/shirou/gopsutil/v4/process"
)

// Freeze returns when every thread of the processes has stopped, ended or is stuck in the kernel.
// On a busy machine they run on for a moment after SIGSTOP, which is long enough to answer a call.
// The test fails if the process is gone. Its descendants may be.
func Freeze(t testing.TB, pid int, descendants ...int) {
	t.Helper()
	for _, descendant := range descendants {
		_ = syscall.Kill(descendant, syscall.SIGSTOP)
	}
	Must(t, syscall.Kill(pid, syscall.SIGSTOP))
	all := append([]int{pid}, descendants...)
	Await(t, "the freeze", func() bool { return !slices.ContainsFunc(all, hasRunningThread) })
}

func hasRunningThread(pid int) bool {
	// Only Linux lists threads. Elsewhere the process's own state stands for them.
	threads, _ := (&process.Process{Pid: int32(pid)}).Threads()
	for thread := range threads {
		if isRunning(thread) {
			return true
		}
	}
	return isRunning(int32(pid))
}

func isRunning(id int32) bool {
	status, _ := (&process.Process{Pid: id}).Status()
	return slices.Contains(status, process.Running) || slices.Contains(status, process.Sleep)
}
