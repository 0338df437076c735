package proxy

import (
	"context"
	"errors"
	"io/fs"
	"net/http"
	"os"
	"syscall"
	"time"

	"tappet/internal/cli/command"
	"tappet/internal/protocol/node"
	"tappet/internal/util/backoff"
	"tappet/internal/util/socket"
)

// accessLog is the file in which Envoy logs calls.
type accessLog struct {
	path string
	// mode is what the file had at the start.
	mode  fs.FileMode
	admin *http.Client
}

// newAccessLog returns nil unless the log is a file. Call it after prepareLog.
func newAccessLog(path, envoyDir string) *accessLog {
	if path == "" || path == "-" {
		return nil
	}
	transport := &http.Transport{DialContext: socket.Dialer(envoyDir, node.AdminSocket), DisableKeepAlives: true}
	l := &accessLog{path: path, mode: 0o600, admin: &http.Client{Timeout: 5 * time.Second, Transport: transport}}
	if info, err := os.Stat(path); err == nil {
		l.mode = info.Mode().Perm()
	}
	return l
}

func (s *supervisor) followHangUps(ctx context.Context, shutdown command.Shutdown) {
	var reopen func()
	if s.accessLog != nil {
		reopen = func() { s.reopenAccessLog(ctx) }
	}
	shutdown.OnHangUp(ctx, s.Log, reopen)
}

// reopenAccessLog retries, since an Envoy that is busy or restarting may miss a request.
func (s *supervisor) reopenAccessLog(ctx context.Context) {
	for retry := backoff.New(100*time.Millisecond, 5*time.Second); ctx.Err() == nil; retry.Wait(ctx) {
		// Envoy closes the old file first, and would silently drop every line if it could not open the new one.
		if err := s.accessLog.create(); err != nil {
			s.Log.Error("cannot reopen the access log, so lines still go to the old file", "error", err)
			return
		}
		err := s.accessLog.tellEnvoy(ctx)
		if err == nil {
			s.Log.Info("reopened the access log", "file", s.accessLog.path)
			return
		}
		if ctx.Err() == nil {
			s.Log.Warn("cannot tell Envoy to reopen the access log, and will retry", "error", err)
		}
	}
}

// create makes sure that the file can be written. One that is there already, as from logrotate, keeps its mode.
func (l *accessLog) create() error {
	// Without O_NONBLOCK, a pipe that has no reader would hold us for ever.
	const flags = os.O_WRONLY | os.O_APPEND | syscall.O_NONBLOCK
	file, err := os.OpenFile(l.path, flags, 0)
	if err == nil {
		return file.Close()
	}
	if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if file, err = os.OpenFile(l.path, flags|os.O_CREATE, l.mode); err != nil {
		return err
	}
	// This undoes the umask. Where it fails, the file system has no modes.
	_ = file.Chmod(l.mode)
	return file.Close()
}

func (l *accessLog) tellEnvoy(ctx context.Context) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://envoy/reopen_logs", nil)
	if err != nil {
		return err
	}
	response, err := l.admin.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return errors.New(response.Status)
	}
	return nil
}
