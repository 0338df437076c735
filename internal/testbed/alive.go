package testbed

import (
	"slices"

	"github.com/shirou/gopsutil/v4/process"
)

// Alive includes a process that shows as a zombie while its other threads still hold its sockets.
func Alive(pid int) bool {
	p := &process.Process{Pid: int32(pid)}
	status, err := p.Status()
	threads, _ := p.NumThreads()
	return err == nil && (threads > 1 || !slices.Contains(status, process.Zombie))
}
