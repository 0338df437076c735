package remote

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"tappet/internal/cli/command"
	"tappet/internal/protocol/admin"
	"tappet/internal/protocol/queued"
)

func callsCommand() *cobra.Command {
	return group("calls", "List, show, retry, cancel and purge asynchronous calls", listCallsCommand(), showCallCommand(),
		changeCallCommand(queued.Retry, "Queue a call that has ended badly again, even if it may have run"),
		changeCallCommand(queued.Cancel, "End a call that is queued"), purgeCallsCommand())
}

func listCallsCommand() *cobra.Command {
	var filter callFilter
	var limit int
	cmd := remote(&cobra.Command{Use: "list", Short: "List the newest calls in every gateway's queue", Args: cobra.NoArgs},
		func(s session, _ []string) error {
			query := filter.query()
			query.Limit = limit
			answer, err := s.client.Queued(s.Context(), query)
			if err != nil {
				return err
			}
			err = s.report(answer, func() {
				table := command.NewTable(s.OutOrStdout(), "ID", "STATE", "FUNCTION", "TAG", "ACCEPTED", "ATTEMPTS", "WHY")
				for _, c := range answer.Calls {
					table.Row(c.ID, c.State, c.Function, c.Tag, localTime(c.Accepted), c.Attempts, fmt.Sprintf("%.80s", whyOf(c)))
				}
				table.Flush()
			})
			if len(answer.Calls) == query.Limit {
				s.progress("there may be more: raise --limit, or give --state or --function")
			}
			return cmp.Or(err, silentGateways(answer))
		})
	filter.addTo(cmd)
	cmd.Flags().IntVar(&limit, "limit", 100, "how many to list")
	return cmd
}

type callFilter struct {
	states            []string
	function, project string
}

func (f *callFilter) addTo(cmd *cobra.Command) {
	cmd.Flags().StringSliceVar(&f.states, "state", nil, "only calls in these states, such as failed,unknown,expired")
	cmd.Flags().StringVar(&f.function, "function", "", "only this function's calls")
	cmd.Flags().StringVar(&f.project, "project", "", "only this project's calls")
}

func (f *callFilter) query() queued.Query {
	query := queued.Query{Function: f.function, Project: f.project}
	for _, state := range f.states {
		query.States = append(query.States, queued.State(state))
	}
	return query
}

func silentGateways(answer queued.Answer) error {
	if len(answer.Silent) == 0 {
		return nil
	}
	return fmt.Errorf("these gateways did not answer: %s", command.Printable(strings.Join(answer.Silent, ", ")))
}

func purgeCallsCommand() *cobra.Command {
	var filter callFilter
	cmd := remote(&cobra.Command{
		Use: "purge --state STATES", Short: "Remove calls that have ended, with their results", Args: cobra.NoArgs,
	}, func(s session, _ []string) error {
		query := filter.query()
		query.Action = queued.Purge
		for total := 0; ; {
			answer, err := s.client.Queued(s.Context(), query)
			if err != nil {
				return err
			}
			total += answer.Purged
			if answer.Purged == 0 {
				err = s.report(map[string]int{"purged": total}, func() { fmt.Fprintln(s.OutOrStdout(), "calls removed:", total) })
				return cmp.Or(err, silentGateways(answer))
			}
		}
	})
	filter.addTo(cmd)
	return cmd
}

func whyOf(c queued.Call) string {
	if c.State == queued.Failed {
		return cmp.Or(c.Message, fmt.Sprint("the function answered ", c.Status))
	}
	return c.Message
}

func showCallCommand() *cobra.Command {
	var result bool
	cmd := remote(&cobra.Command{Use: "show ID", Short: "Describe a call", Args: cobra.ExactArgs(1)},
		func(s session, args []string) error {
			query := queued.Query{Action: queued.Show, ID: args[0]}
			if result {
				query.Action = queued.Result
			}
			answer, err := s.client.Queued(s.Context(), query)
			switch {
			case err != nil:
				return err
			case result:
				_, err = s.OutOrStdout().Write(answer.Result)
				return err
			}
			return s.report(answer.Calls[0], func() { printCall(s.OutOrStdout(), answer.Calls[0]) })
		})
	cmd.Flags().BoolVar(&result, "result", false, "print the body of the function's reply instead")
	return cmd
}

func printCall(w io.Writer, c queued.Call) {
	table := command.NewTable(w, "id", c.ID)
	when := func(t time.Time) string {
		if t.IsZero() {
			return ""
		}
		return localTime(t)
	}
	rows := [][2]string{
		{"state", string(c.State)}, {"function", c.Function}, {"tag", c.Tag}, {"trigger", c.Trigger},
		{"attempts", fmt.Sprint(c.Attempts)}, {"accepted", when(c.Accepted)}, {"started", when(c.Started)},
		{"ended", when(c.Ended)}, {"worker", c.Worker}, {"zone", c.Zone}, {"error", c.Error}, {"why", whyOf(c)},
		{"follow-up", c.Next}, {"callback", c.Callback},
	}
	if c.State == queued.Queued {
		rows = append(rows, [2]string{"due", when(c.Due)}, [2]string{"expires", when(c.Expires)})
	}
	for _, row := range rows {
		if row[1] != "" {
			table.Row(row[0], row[1])
		}
	}
	table.Flush()
}

func changeCallCommand(action queued.Action, short string) *cobra.Command {
	return remote(&cobra.Command{Use: string(action) + " ID", Short: short, Args: cobra.ExactArgs(1)},
		func(s session, args []string) error {
			answer, err := s.client.Queued(s.Context(), queued.Query{Action: action, ID: args[0]})
			if err != nil {
				return err
			}
			call := answer.Calls[0]
			return s.report(call, func() { fmt.Fprintf(s.OutOrStdout(), "the call %s is %s\n", call.ID, call.State) })
		})
}

// printQueues is the status's part on queues and triggers.
func printQueues(w io.Writer, gateways []admin.Member) {
	gateways = slices.DeleteFunc(slices.Clone(gateways), func(m admin.Member) bool { return m.Queue == nil })
	if len(gateways) == 0 {
		return
	}
	fmt.Fprintln(w)
	table := command.NewTable(w, "QUEUE OF", "QUEUED", "RUNNING", "OLDEST", "SIZE", "SHARED")
	for _, m := range gateways {
		size := humanize.IBytes(uint64(m.Queue.Bytes)) + " of " + humanize.IBytes(uint64(m.Queue.Limit))
		table.Row(m.Label, m.Queue.Queued, m.Queue.Running, m.Queue.Oldest.Round(time.Second), size, yesIf(m.Queue.Shared))
	}
	table.Flush()
	for _, m := range gateways {
		for _, function := range slices.Sorted(maps.Keys(m.Queue.Blocked)) {
			text := fmt.Sprintf("calls to %s wait in %s: %s", function, m.Label, m.Queue.Blocked[function])
			fmt.Fprintln(w, command.Printable(text))
		}
	}
	if !slices.ContainsFunc(gateways, func(m admin.Member) bool { return len(m.Queue.Triggers) > 0 }) {
		return
	}
	fmt.Fprintln(w)
	table = command.NewTable(w, "TRIGGER", "KIND", "GATEWAY", "STATE", "FIRED", "SKIPPED", "LAG", "NEXT RUN")
	for _, m := range gateways {
		for _, t := range m.Queue.Triggers {
			state, lag, next := "connected", t.Lag.Round(time.Second).String(), ""
			if !t.Next.IsZero() {
				state, next = "waiting", localTime(t.Next)
			}
			if t.Problem != "" {
				state = "failing"
			}
			if t.Behind > 0 {
				lag += fmt.Sprintf(", %d behind", t.Behind)
			}
			table.Row(t.Name, t.Kind, m.Label, state, t.Fired, t.Skipped, lag, next)
		}
	}
	table.Flush()
}
