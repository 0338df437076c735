package remote

import (
	"crypto/rand"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"tappet/internal/cli/command"
	"tappet/internal/protocol/admin"
)

func restartCommand() *cobra.Command {
	return remote(&cobra.Command{
		Use: "restart FUNCTION", Short: "Replace a function's instances, and fail no call", Args: cobra.ExactArgs(1),
	}, func(s session, args []string) error {
		request := admin.Restart{Function: args[0], Attempt: rand.Text()}
		result, err := admin.UntilDone(s.Context(), s.progress, func() (admin.Restarted, error) {
			return s.client.Restart(s.Context(), request)
		})
		if err == nil {
			err = s.report(result, func() { printRestarted(s, request.Function, result) })
		}
		if err == nil && len(result.Failed)+len(result.Silent) > 0 {
			return command.ErrReported
		}
		return err
	})
}

func printRestarted(s session, function string, result admin.Restarted) {
	out := s.OutOrStdout()
	if len(result.Done) > 0 {
		fmt.Fprintf(out, "restarted %s on %s\n", function, strings.Join(result.Done, ", "))
	} else if len(result.Idle)+len(result.Failed)+len(result.Silent) == 0 {
		fmt.Fprintf(out, "no worker may run %s\n", function)
	}
	if len(result.Idle) > 0 {
		fmt.Fprintf(out, "no instance was running on %s\n", strings.Join(result.Idle, ", "))
	}
	for _, worker := range slices.Sorted(maps.Keys(result.Failed)) {
		fmt.Fprintf(out, "on %s the old instances stay, since a new one cannot start: %s\n", worker, result.Failed[worker])
	}
	if len(result.Silent) > 0 {
		fmt.Fprintf(out, "not restarted, since they are out of reach or too old: %s\n", strings.Join(result.Silent, ", "))
	}
}
