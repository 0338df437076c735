package chaos

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	processes "github.com/shirou/gopsutil/v4/process"

	"tappet/internal/testbed"
)

func inspect(pid int) *processes.Process { return &processes.Process{Pid: int32(pid)} }

// instance returns the process of a function that has started on a worker.
// One that is killed sooner would count as failing to start.
func (s *system) instance(worker, function string) (pid int) {
	var ready time.Time
	s.await(function+" to run on "+worker, func() bool {
		if pid != 0 && testbed.Alive(pid) {
			return time.Since(ready) > 300*time.Millisecond
		}
		pid = 0
		for _, child := range testbed.Descendants(own(s, worker)) {
			if args, _ := inspect(child).CmdlineSlice(); len(args) > 1 && args[1] == function && listens(child) {
				pid, ready = child, time.Now()
			}
		}
		// Looking is costly.
		time.Sleep(200 * time.Millisecond)
		return false
	})
	return pid
}

// listens goes by the function's having more sockets than the one to its witness.
func listens(pid int) bool {
	descriptors, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid))
	return len(slices.DeleteFunc(descriptors, func(path string) bool {
		target, _ := os.Readlink(path)
		return !strings.HasPrefix(target, "socket:")
	})) > 1
}

func (s *system) awaitListening(proxy string) {
	s.await(proxy+" to listen", func() bool {
		conn, err := s.hosts[proxy].Dial(s.t.Context(), "tcp", s.roles[proxy].Address)
		return err == nil && conn.Close() == nil
	})
}

// pastProcesses keeps what roles printed before they were restarted.
type pastProcesses struct {
	mu    sync.Mutex
	lines map[string][]string
}

func (p *pastProcesses) replace(role *testbed.Role) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.lines == nil {
		p.lines = map[string][]string{}
	}
	p.lines[role.Label] = append(p.lines[role.Label], role.Lines()...)
	role.Restart()
}

// keepLogs is for a run with -artifacts.
func (s *system) keepLogs() {
	logs := testbed.Files{"faults": fmt.Sprintln("0s is", s.record.began)}
	for _, f := range s.record.take().Faults {
		logs["faults"] += f.String() + "\n"
	}
	for label, role := range s.roles {
		logs[label] = strings.Join(slices.Concat(s.past.lines[label], role.Lines()), "\n")
	}
	logs.WriteTo(s.t, s.t.ArtifactDir())
}
