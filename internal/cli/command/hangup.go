package command

import (
	"context"
	"log/slog"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// hangUps tells SIGHUP's two meanings apart: an operator wants logs reopened, or the terminal has closed.
type hangUps struct {
	// received keeps one SIGHUP until the role is ready for it.
	received       chan os.Signal
	terminalClosed chan struct{}
}

func listenForHangUps() hangUps {
	h := hangUps{make(chan os.Signal, 1), make(chan struct{})}
	// nohup ignores SIGHUP. This must be asked before Notify, which undoes that.
	if !signal.Ignored(syscall.SIGHUP) && onTerminal() {
		signals := make(chan os.Signal, 1)
		signal.Notify(signals, syscall.SIGHUP)
		go func() {
			if awaitClosing(signals, onTerminal) {
				close(h.terminalClosed)
			}
		}()
	}
	signal.Notify(h.received, syscall.SIGHUP)
	return h
}

// onTerminal reports whether a standard stream is a terminal that is still open.
func onTerminal() bool {
	return slices.ContainsFunc([]int{unix.Stdin, unix.Stdout, unix.Stderr}, func(fd int) bool {
		_, err := unix.IoctlGetWinsize(fd, unix.TIOCGWINSZ)
		return err == nil
	})
}

// awaitClosing waits for the terminal to go, and reports whether a signal came with that. Either may be first, since
// some shells signal their jobs before they exit. A disowned job gets no signal then, and must survive a later one.
func awaitClosing(signals <-chan os.Signal, onTerminal func() bool) bool {
	const together = 5 * time.Second
	var signalled time.Time
	for onTerminal() {
		select {
		case <-signals:
			signalled = time.Now()
		case <-time.After(time.Second):
		}
	}
	if time.Since(signalled) < together {
		return true
	}
	select {
	case <-signals:
		return true
	case <-time.After(together):
		return false
	}
}

// OnHangUp calls reopen after each SIGHUP, until ctx ends. It is nil for a role that has no access log.
func (s Shutdown) OnHangUp(ctx context.Context, log *slog.Logger, reopen func()) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-s.hangUps.received:
		}
		if reopen == nil {
			log.Info("got SIGHUP, and has no access log to reopen")
		} else {
			reopen()
		}
	}
}
