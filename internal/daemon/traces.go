package daemon

import (
	"os"

	"github.com/spf13/cobra"

	"tappet/internal/cli/command"
	"tappet/internal/spec"
)

// TraceFlags say where a gateway or an invoker sends its spans.
type TraceFlags struct{ Collector string }

// Add adds the flag to a command.
func (f *TraceFlags) Add(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.Collector, "otlp", os.Getenv("OTEL_EXPORTER_OTLP_ENDPOINT"),
		"send traces to this URL, by OTLP over HTTP, such as http://127.0.0.1:4318")
}

// Check says what is wrong with the flag.
func (f *TraceFlags) Check() error {
	if err := spec.CheckURL(f.Collector); f.Collector != "" && err != nil {
		return command.Usagef("--otlp: %w", err)
	}
	return nil
}
