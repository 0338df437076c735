package up

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"tappet/internal/spec"
	"tappet/internal/util/child"
	"tappet/internal/util/ports"
)

// member is one proxy or invoker, over all its restarts.
// It keeps its ports, so that a restart changes no configuration.
type member struct {
	role             spec.Role
	address, metrics string
	stateDir         string
	// extra is its command, and the arguments that its profile does not give.
	extra []string
	ports []*ports.Reservation

	profile atomic.Pointer[spec.Profile]
	// pid is zero while it is not running.
	pid     atomic.Int64
	wanted  context.Context
	dismiss context.CancelFunc
	done    chan struct{}
	// hangUp takes a SIGHUP to pass on. Only the gateway has one.
	hangUp chan struct{}
}

func (c *children) supervise(m *member) {
	defer close(m.done)
	var restarts child.Restarts
	for again := true; again; again = restarts.Wait(m.wanted) {
		outcome := c.runOnce(m)
		if m.wanted.Err() != nil {
			break
		}
		label := m.profile.Load().Label
		c.log.Warn("a child ended, and will be restarted", string(m.role), label, "outcome", outcome)
		select {
		case c.died <- fmt.Errorf("the %s %q ended: %s", m.role, label, outcome):
		default:
		}
	}
	m.releasePorts()
	_ = os.RemoveAll(m.stateDir)
}

func (m *member) releasePorts() {
	for _, port := range m.ports {
		port.Release()
	}
}

func (c *children) runOnce(m *member) (outcome string) {
	cmd := exec.Command(c.program, c.arguments(m)...)
	output := child.Lines(func(line string) { fmt.Fprintln(c.output, line) })
	defer output.Close()
	cmd.Env, cmd.Stderr = c.env, output
	ready := make(chan struct{})
	markReady := sync.OnceFunc(func() { close(ready) })
	cmd.Stdout = child.Lines(func(line string) {
		switch {
		case strings.HasPrefix(line, "{"):
			fmt.Fprintln(c.accessLog, line)
		case strings.HasPrefix(line, "ready: "):
			markReady()
		}
	})
	process, err := child.Start(cmd)
	if err != nil {
		return err.Error()
	}
	m.pid.Store(int64(process.Pid()))
	defer m.pid.Store(0)
	go m.passHangUps(process, ready)
	select {
	case <-process.Done():
	case <-m.wanted.Done():
		process.Signal(syscall.SIGTERM)
	}
	select {
	case <-process.Done():
	case <-c.forced.Done():
		// A second signal has it stop at once, but still clean up. Two of one kind could merge into one.
		process.Signal(syscall.SIGINT)
		process.Stop(5 * time.Second)
	}
	return process.Outcome()
}
