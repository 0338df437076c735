package testbed

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"tappet/internal/util/child"
	"tappet/internal/util/ports"
)

// Process is a program that runs beside the test, and is stopped at its end.
type Process struct {
	*child.Process
	t testing.TB

	mu    sync.Mutex
	lines []string
}

// Command prepares a run of "tappet" that the user's own settings do not reach.
func Command(t testing.TB, args ...string) *exec.Cmd { return CommandOf(t, Tappet(t), args...) }

// CommandOf is Command for another build of "tappet".
func CommandOf(t testing.TB, program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return strings.HasPrefix(entry, "CONSUL_") || strings.HasPrefix(entry, "TAPPET_") && !strings.HasPrefix(entry,
			"TAPPET_ENVOY_LOG")
	})
	cmd.Env = append(cmd.Env, "TAPPET_ENVOY="+Envoy(t), "GORACE=atexit_sleep_ms=0")
	return cmd
}

// Start starts a program. The end of its output is shown if the test fails.
func Start(t testing.TB, cmd *exec.Cmd) *Process {
	t.Helper()
	p := &Process{t: t}
	cmd.Stdout = child.Lines(func(line string) {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.lines = append(p.lines, line)
	})
	cmd.Stderr = cmd.Stdout
	var err error
	p.Process, err = child.Start(cmd)
	Must(t, err)
	t.Cleanup(func() {
		// Two signals ask Tappet to stop at once, but to clean up.
		p.Signal(syscall.SIGCONT)
		p.Signal(syscall.SIGINT)
		p.Stop(20 * time.Second)
		lines := p.Lines()
		if i := slices.IndexFunc(lines, func(line string) bool {
			return strings.Contains(line, "DATA RACE") || strings.HasPrefix(line, "panic: ")
		}); i >= 0 {
			t.Errorf("%s\n%s", cmd, strings.Join(lines[i:min(len(lines), i+80)], "\n"))
		} else if t.Failed() {
			t.Logf("%s\n%s", cmd, strings.Join(lines[max(0, len(lines)-25):], "\n"))
		}
	})
	return p
}

// Lines returns what it has printed.
func (p *Process) Lines() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clip(p.lines)
}

// AwaitLine returns the first line that has the text, among those after the first skip.
func (p *Process) AwaitLine(skip int, text string) (line string) {
	p.t.Helper()
	Await(p.t, "a line with "+text, func() bool {
		ended := p.Ended()
		lines := p.Lines()
		for ; skip < len(lines); skip++ {
			line = lines[skip]
			if strings.Contains(line, text) {
				return true
			}
		}
		if ended {
			p.t.Fatalf("it ended (%s) without printing %q", p.Outcome(), text)
		}
		return false
	})
	return line
}

// Ended reports whether it has.
func (p *Process) Ended() bool {
	select {
	case <-p.Done():
		return true
	default:
		return false
	}
}

// Kill ends it without warning.
func (p *Process) Kill() {
	p.Signal(syscall.SIGKILL)
	<-p.Done()
}

// Result is what a command left.
type Result struct {
	Stdout, Stderr string
	Status         int
}

// Run runs a command to its end.
func Run(t testing.TB, cmd *exec.Cmd) Result {
	t.Helper()
	return RunWithin(t, Patience, cmd)
}

// RunWithin is Run for a command that takes longer than Patience.
func RunWithin(t testing.TB, limit time.Duration, cmd *exec.Cmd) Result {
	t.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	Must(t, cmd.Start())
	defer time.AfterFunc(limit, func() { _ = cmd.Process.Kill() }).Stop()
	if err := cmd.Wait(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		t.Fatal(err)
	}
	return Result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// Must ends the test unless the command succeeded, and returns its output.
func (r Result) Must(t testing.TB) string {
	t.Helper()
	if r.Status != 0 {
		t.Fatalf("exit status %d\n%s%s", r.Status, r.Stdout, r.Stderr)
	}
	return r.Stdout
}

// MustFail ends the test unless the command had this exit status and said the text.
func (r Result) MustFail(t testing.TB, status int, text string) {
	t.Helper()
	if r.Status != status || !strings.Contains(r.Stdout+r.Stderr, text) {
		t.Fatalf("want exit status %d and %q, got %d\n%s%s", status, text, r.Status, r.Stdout, r.Stderr)
	}
}

// FreeAddress returns a loopback address that stays the test's own.
func FreeAddress(t testing.TB) string {
	port, err := ports.Reserve()
	Must(t, err)
	t.Cleanup(port.Release)
	return port.Address()
}

var cacheBootTime = sync.OnceFunc(func() { process.EnableBootTimeCache(true) })

// Descendants lists a process's children, and theirs.
func Descendants(pid int) (pids []int) {
	// Asking each process for its children would read the whole table each time.
	cacheBootTime()
	all, _ := process.Pids()
	children := map[int][]int{}
	for _, id := range all {
		if parent, err := (&process.Process{Pid: id}).Ppid(); err == nil {
			children[int(parent)] = append(children[int(parent)], int(id))
		}
	}
	pids = children[pid]
	for i := 0; i < len(pids); i++ {
		pids = append(pids, children[pids[i]]...)
	}
	return pids
}

// EnvoyOf returns the process id of a proxy's Envoy.
func EnvoyOf(t testing.TB, proxy int) int {
	for _, pid := range Descendants(proxy) {
		if name, _ := (&process.Process{Pid: int32(pid)}).Name(); name == "envoy" {
			return pid
		}
	}
	t.Fatalf("the process %d has no Envoy", proxy)
	return 0
}
