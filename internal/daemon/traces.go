package daemon

import (
	"cmp"
	"os"

	"github.com/spf13/cobra"

	"tappet/internal/cli/command"
	"tappet/internal/protocol/node"
	"tappet/internal/spec"
)

const (
	headersVariable      = "OTEL_EXPORTER_OTLP_HEADERS"
	traceHeadersVariable = "OTEL_EXPORTER_OTLP_TRACES_HEADERS"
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
	if f.Collector == "" {
		return nil
	}
	if err := spec.CheckURL(f.Collector); err != nil {
		return command.Usagef("--otlp: %w", err)
	}
	// OpenTelemetry's exporter reads both, and would log a malformed entry with its secret.
	for _, variable := range []string{headersVariable, traceHeadersVariable} {
		if _, err := node.ParseHeaders(os.Getenv(variable)); err != nil {
			return command.Usagef("%s: %w", variable, err)
		}
	}
	return nil
}

// Headers returns those for the collector, chosen as an invoker's exporter does.
func (*TraceFlags) Headers() string {
	return cmp.Or(os.Getenv(traceHeadersVariable), os.Getenv(headersVariable))
}
