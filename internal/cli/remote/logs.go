package remote

import (
	"cmp"
	"encoding/json"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"tappet/internal/cli/command"
	"tappet/internal/observe/journal"
	"tappet/internal/observe/logs"
)

const logTime = "2006-01-02 15:04:05.000"

func logsCommand() *cobra.Command {
	var follow, revisions bool
	var tail int
	var id string
	cmd := remote(&cobra.Command{
		Use:   "logs {NAME | --call ID}",
		Short: "Show what a function has printed, or the offers that a call went through",
		Args:  cobra.MaximumNArgs(1),
	},
		func(s session, args []string) error {
			if (id == "") == (len(args) == 0) {
				return command.Usagef("name either a function or, with --call, a request id")
			}
			if id != "" {
				return showCall(s, id)
			}
			if tail < 0 || tail > logs.MaxTail {
				return command.Usagef("--tail is from 0 to %d", logs.MaxTail)
			}
			// Lines beyond the tail are fetched too, so that following starts after each worker's last one.
			query := logs.Query{Function: args[0], Tail: logs.MaxTail, After: map[string]time.Time{}}
			for warned := map[string]bool{}; ; tail = logs.MaxTail {
				answer, err := s.client.Logs(s.Context(), query)
				if err != nil {
					return err
				}
				for i, line := range answer.Lines {
					query.After[line.Worker] = line.Time
					if i >= len(answer.Lines)-tail {
						printLine(s, line, revisions)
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
	cmd.Flags().BoolVar(&revisions, "revisions", false, "show which revision printed each line")
	cmd.Flags().IntVarP(&tail, "tail", "n", 200, "how many of the last lines to show")
	cmd.Flags().StringVar(&id, "call", "", "the x-request-id of a recent call")
	cmd.MarkFlagsMutuallyExclusive("call", "follow")
	cmd.Flag("json").Usage = "print each line as a JSON object"
	return cmd
}

func showCall(s session, id string) error {
	found, err := s.client.Call(s.Context(), id)
	if err == nil {
		err = s.report(found, func() { printOffers(s.OutOrStdout(), found) })
	}
	if err == nil && len(found.Calls) == 0 {
		return fmt.Errorf("nobody remembers a call with the id %q: each worker keeps its last %d offers", id, journal.Kept)
	}
	return err
}

func printLine(s session, line logs.Line, withRevision bool) {
	if s.json {
		_ = json.NewEncoder(s.OutOrStdout()).Encode(line)
		return
	}
	if withRevision {
		line.Worker += "  " + cmp.Or(line.Revision, "-")
	}
	fmt.Fprintln(s.OutOrStdout(), line.Time.Local().Format(logTime), command.Printable(line.Worker+"  "+line.Text))
}
