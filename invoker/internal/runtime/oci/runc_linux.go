package oci

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// runcTimeout is separate from the start's deadline, since killing runc would leave half a container.
const runcTimeout = time.Minute

// runc runs one command on the container. If that creates it, output becomes the container's own.
// Call it within namespace.WithPrivateMounts.
func (c *runcContainer) runc(output *os.File, args ...string) error {
	ctx, cancel := context.WithTimeout(context.Background(), runcTimeout)
	defer cancel()
	log := filepath.Join(c.bundle, "runc.json")
	cmd := exec.CommandContext(ctx, c.engine.runc, "--root",
		filepath.Join(c.bundle, "state"), "--log", log, "--log-format", "json")
	cmd.Args = append(append(cmd.Args, args...), c.cgroup.name)
	// With systemd's NOTIFY_SOCKET, runc would wait for the container to report to it.
	cmd.Env = []string{"PATH=" + os.Getenv("PATH")}
	if output != nil {
		cmd.Stdout, cmd.Stderr = output, output
	}
	// The signal comes when the thread that started runc ends.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	if err := cmd.Run(); err != nil {
		return lastLoggedError(log, err)
	}
	return nil
}

func lastLoggedError(log string, failure error) error {
	text, _ := os.ReadFile(log)
	for line := range strings.Lines(string(text)) {
		var entry struct{ Level, Msg string }
		if json.Unmarshal([]byte(line), &entry) == nil && entry.Level == "error" {
			_, cause, found := strings.Cut(entry.Msg, "unable to start container process: ")
			if !found {
				cause = entry.Msg
			}
			failure = errors.New(cause)
		}
	}
	return failure
}

var adoption struct {
	sync.Mutex
	underWay int
}

// adopting makes the container that create leaves behind our own child, so that we learn how it ends
// with no process kept beside it. Between such calls, we adopt nobody else's orphans.
func adopting(create func() error) error {
	change := func(by int) error {
		adoption.Lock()
		defer adoption.Unlock()
		adoption.underWay += by
		return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, uintptr(min(adoption.underWay, 1)), 0, 0, 0)
	}
	defer func() { _ = change(-1) }()
	if err := change(1); err != nil {
		return err
	}
	return create()
}
