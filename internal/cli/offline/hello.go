package offline

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"time"

	"github.com/spf13/cobra"

	"tappet/internal/cli/command"
	"tappet/internal/protocol/wire"
)

// helloCommand is the function of a new project, which so needs no compiler or interpreter.
func helloCommand() *cobra.Command {
	return &cobra.Command{
		Use:    "hello",
		Short:  "Be a function that says where it runs, after ?sleep=2s if asked",
		Args:   cobra.NoArgs,
		Hidden: true,
		RunE: func(*cobra.Command, []string) error {
			port := os.Getenv("PORT")
			if port == "" {
				return command.Usagef("PORT is not set: this is a function, for a worker to start")
			}
			server := http.Server{
				Addr: net.JoinHostPort("127.0.0.1", port), Handler: http.HandlerFunc(hello), ReadHeaderTimeout: time.Minute,
			}
			return server.ListenAndServe()
		},
	}
}

func hello(w http.ResponseWriter, r *http.Request) {
	pause, _ := time.ParseDuration(r.URL.Query().Get("sleep"))
	select {
	case <-time.After(pause):
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		fmt.Fprintln(w, "hello from", r.Header.Get(wire.WorkerHeader))
	case <-r.Context().Done():
	}
}
