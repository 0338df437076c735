// Package child runs programs that cannot outlive this process, however it ends.
package child

import (
	"fmt"
	"io"
	"os/exec"
	"sync"
	"syscall"
	"time"
)

// watchdog leads the child's process group. When its input closes, it runs a script and kills the group.
// The kernel closes that input even if we die by SIGKILL, and the group includes the child's own children.
const watchdog = "trap '' HUP INT TERM; read -r _\n%s\nkill -s KILL 0"

// Process is a running program and all that it has started.
type Process struct {
	cmd  *exec.Cmd
	done chan struct{}
	err  error
	// gone is closed after done, once its descendants have been killed too.
	gone chan struct{}

	// mu keeps a signal from being sent once the group's id may belong to somebody else.
	mu    sync.Mutex
	group int
}

// Start runs cmd in a process group of its own, which also keeps a terminal's Ctrl-C from it.
func Start(cmd *exec.Cmd) (*Process, error) { return start(cmd, 0) }

// StartTree is Start for a program that is not ours. On Linux, descendants that leave the group die with it too.
func StartTree(cmd *exec.Cmd) (*Process, error) { return start(cmd, newMark()) }

func start(cmd *exec.Cmd, m mark) (*Process, error) {
	var script string
	if m != 0 {
		script = m.killScript()
		cmd.Env = append(cmd.Environ(), m.variable())
	}
	guard := exec.Command("/bin/sh", "-c", fmt.Sprintf(watchdog, script))
	guard.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	exitPipe, err := guard.StdinPipe()
	if err == nil {
		err = guard.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("start a watchdog: %w", err)
	}
	p := &Process{cmd: cmd, done: make(chan struct{}), gone: make(chan struct{}), group: guard.Process.Pid}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: p.group}
	// A grandchild that keeps the output open must not hide the child's death.
	cmd.WaitDelay = 100 * time.Millisecond
	if err := cmd.Start(); err != nil {
		p.endGroup(guard, exitPipe)
		return nil, err
	}
	if m != 0 {
		m.setLimit(cmd.Process.Pid)
	}
	go func() {
		defer close(p.gone)
		p.err = cmd.Wait()
		p.endGroup(guard, exitPipe)
		close(p.done)
		if m != 0 {
			m.kill()
		}
	}()
	return p, nil
}

func (p *Process) endGroup(guard *exec.Cmd, exitPipe io.Closer) {
	p.mu.Lock()
	_ = syscall.Kill(-p.group, syscall.SIGKILL)
	p.group = 0
	p.mu.Unlock()
	_ = exitPipe.Close()
	_ = guard.Wait()
}

// Pid is the program's process id.
func (p *Process) Pid() int { return p.cmd.Process.Pid }

// Done is closed once the program has ended.
func (p *Process) Done() <-chan struct{} { return p.done }

// Outcome says how the program ended, such as "exit status 1". Call it after Done.
func (p *Process) Outcome() string {
	if p.cmd.ProcessState == nil {
		return p.err.Error()
	}
	return p.cmd.ProcessState.String()
}

// ExitCode is the program's exit status, or -1 if a signal ended it. Call it after Done.
func (p *Process) ExitCode() int { return p.cmd.ProcessState.ExitCode() }

// Signal signals the whole group, if it is still there.
func (p *Process) Signal(signal syscall.Signal) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.group == 0 {
		return
	}
	_ = syscall.Kill(-p.group, signal)
	// The program itself may have left the group.
	if group, err := syscall.Getpgid(p.Pid()); err == nil && group != p.group {
		_ = p.cmd.Process.Signal(signal)
	}
}

// Stop asks the program to end, kills it after grace, and returns when it is gone.
func (p *Process) Stop(grace time.Duration) {
	p.Signal(syscall.SIGTERM)
	select {
	case <-p.done:
	case <-time.After(grace):
		p.Signal(syscall.SIGKILL)
	}
	<-p.gone
}
