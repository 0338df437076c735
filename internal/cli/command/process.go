package command

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	systemd "github.com/coreos/go-systemd/v22/daemon"

	"github.com/spf13/cobra"
)

// Shutdown has the two phases of a long-running command's end.
type Shutdown struct {
	// Asked ends at the first signal, which asks for running calls to be finished. Forced ends at the second.
	Asked, Forced context.Context

	hangUps hangUps
}

// OnSignals listens for Ctrl-C, SIGTERM and a closed terminal, for the rest of the process's life.
// Any other SIGHUP ends nothing, and is left to OnHangUp.
func OnSignals() Shutdown {
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	hangUps := listenForHangUps()
	// Otherwise a reader of our output that goes away would end us, in the middle of calls.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	forced, force := context.WithCancel(context.Background())
	asked, ask := context.WithCancel(forced)
	go func() {
		select {
		case <-signals:
		case <-hangUps.terminalClosed:
			fmt.Fprintln(os.Stderr, "stopping, since the terminal has closed")
		}
		Notify(systemd.SdNotifyStopping, "letting calls finish")
		ask()
		<-signals
		force()
	}()
	return Shutdown{asked, forced, hangUps}
}

// LogFlags choose how a role logs.
type LogFlags struct {
	Level  string
	Format string
}

// Add adds the flags to a command.
func (f *LogFlags) Add(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.Level, "log-level", "info", "debug, info, warn or error")
	cmd.Flags().StringVar(&f.Format, "log-format", "text", "text or json")
}

// Logger returns the logger that the flags ask for.
func (f *LogFlags) Logger(w io.Writer) (*slog.Logger, error) {
	var level slog.Level
	if err := level.UnmarshalText([]byte(f.Level)); err != nil {
		return nil, Usagef("--log-level is debug, info, warn or error, not %q", f.Level)
	}
	options := &slog.HandlerOptions{Level: level}
	switch f.Format {
	case "text":
		return slog.New(slog.NewTextHandler(w, options)), nil
	case "json":
		return slog.New(slog.NewJSONHandler(w, options)), nil
	}
	return nil, Usagef("--log-format is text or json, not %q", f.Format)
}

// Ready prints the line that scripts wait for, and tells systemd.
func Ready(cmd *cobra.Command, format string, args ...any) {
	line := fmt.Sprintf(format, args...)
	fmt.Fprintln(cmd.OutOrStdout(), "ready: "+line)
	Notify(systemd.SdNotifyReady, line)
}

// Notify gives systemd a state, which may be empty, and a line for "systemctl status". Elsewhere it does nothing.
func Notify(state, status string) {
	// If this fails, systemd reports that the service did not start in time.
	_, _ = systemd.SdNotify(false, state+"\nSTATUS="+status)
}
