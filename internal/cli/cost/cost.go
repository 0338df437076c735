// Package cost is the "tappet cost" command.
package cost

import (
	"github.com/spf13/cobra"

	"tappet/internal/cli/command"
	"tappet/internal/cli/remote"
	"tappet/internal/project"
)

// options are the command's flags, once read.
type options struct {
	args, latencies   values
	equations, asJSON bool
}

// Command returns "tappet cost".
func Command() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "cost FILE|DIR",
		Short: "Work out how long a function spends on the services that it calls",
		Long: `Work out how long a function spends on the services that it calls.

FILE holds a miniSL function, or a plain expression such as "db + 2*cache".
The command prints the closed form and, given enough values, the cost in milliseconds.
In a plain expression, every name that --arg does not give is a service.

For a project it prints each function's cost on each worker, by the running system's figures.
To suppose others, give --latency as SERVICE=MS, ZONE/SERVICE=MS or WORKER/SERVICE=MS.`,
		Example: "  tappet cost index.msl --arg m=10 --arg r=4 --latency Map=20 --latency Reduce=5",
		Args:    cobra.ExactArgs(1),
	}
	args := cmd.Flags().StringArray("arg", nil, "an argument, as `NAME=N`; true and false stand for 1 and 0")
	latencies := cmd.Flags().StringArray("latency", nil, "a service's latency, as `SERVICE=MS`; inf means unreachable")
	equations := cmd.Flags().Bool("equations", false, "print the cost equations too")
	asJSON := command.JSONFlag(cmd)
	var api remote.Flags
	api.Add(cmd)
	cmd.RunE = func(cmd *cobra.Command, paths []string) (err error) {
		opts := options{equations: *equations, asJSON: *asJSON}
		if opts.args, err = readValues("--arg", *args, parseArgument); err != nil {
			return err
		}
		if opts.latencies, err = readValues("--latency", *latencies, parseLatency); err != nil {
			return err
		}
		if project.Is(paths[0]) {
			return runProject(cmd, paths[0], opts, &api)
		}
		return runFile(cmd, paths[0], opts)
	}
	return cmd
}
