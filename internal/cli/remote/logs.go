package remote

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"tappet/internal/cli/command"
	"tappet/internal/output"
)

func logsCommand() *cobra.Command {
	var follow bool
	var tail int
	cmd := remote(&cobra.Command{Use: "logs NAME", Short: "Show what a function has printed, on every worker", Args: cobra.ExactArgs(1)},
		func(s session, args []string) error {
			if tail < 0 || tail > output.MaxTail {
				return command.Usagef("--tail is from 0 to %d", output.MaxTail)
			}
			// Lines beyond the tail are fetched too, so that following starts after each worker's last one.
			query := output.Query{Function: args[0], Tail: output.MaxTail, After: map[string]time.Time{}}
			for warned := map[string]bool{}; ; tail = output.MaxTail {
				answer, err := s.client.Logs(s.Context(), query)
				if err != nil {
					return err
				}
				for i, line := range answer.Lines {
					if query.After[line.Worker] = line.Time; i >= len(answer.Lines)-tail {
						printLine(s, line)
					}
				}
				for _, worker := range answer.Silent {
					if !warned[worker] {
						warned[worker] = true
						fmt.Fprintln(s.ErrOrStderr(), "no answer from", command.Printable(worker))
					}
				}
				if !follow {
					return nil
				}
				time.Sleep(250 * time.Millisecond)
			}
		})
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "go on showing new lines")
	cmd.Flags().IntVarP(&tail, "tail", "n", 200, "how many of the last lines to show")
	cmd.Flag("json").Usage = "print each line as a JSON object"
	return cmd
}

func printLine(s session, line output.Line) {
	if s.json {
		_ = json.NewEncoder(s.OutOrStdout()).Encode(line)
		return
	}
	fmt.Fprintln(s.OutOrStdout(), line.Time.Local().Format("2006-01-02 15:04:05.000"), command.Printable(line.Worker+"  "+line.Text))
}
