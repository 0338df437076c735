package remote

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"tappet/internal/analysis/proof"
	"tappet/internal/cli/command"
	"tappet/internal/protocol/admin"
	"tappet/internal/scheduling/canary"
	"tappet/internal/spec"
	"tappet/internal/store"
)

func rolloutCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "rollout", Short: "Follow, promote or abort the rollout of a function's new revision"}
	promote := moveCommand(admin.Promote, "End the rollout's step now, and go on to the next")
	promote.Flags().Bool("full", false, "skip the remaining steps too")
	cmd.AddCommand(rolloutStatusCommand(), promote, moveCommand(admin.Abort, "Give every call back to the old revision"))
	for _, sub := range cmd.Commands() {
		sub.ValidArgsFunction = names(functions).complete
	}
	return cmd
}

func moveCommand(action admin.RolloutAction, short string) *cobra.Command {
	var timeout time.Duration
	cmd := remote(&cobra.Command{Use: string(action) + " FUNCTION", Short: short, Args: cobra.ExactArgs(1)},
		func(s session, args []string) error {
			request := admin.MoveRollout{Function: args[0], Action: action, Author: admin.Author()}
			if full, _ := s.Flags().GetBool("full"); full {
				request.Action = admin.Finish
			}
			entry, err := s.client.MoveRollout(s.Context(), request)
			if err != nil {
				return err
			}
			if !s.json {
				fmt.Fprintln(s.OutOrStdout(), entry.Note)
			}
			return awaitServed(s, entry, timeout, nil)
		})
	cmd.Flags().DurationVar(&timeout, "timeout", 15*time.Second, "how long to wait for every worker to have it")
	return cmd
}

// rolloutReport has the rollouts that are under way. For a function that has none, Last is how its last one ended.
type rolloutReport struct {
	Rollouts []admin.Rollout `json:"rollouts"`
	Revision string          `json:"revision,omitempty"`
	Last     *store.Entry    `json:"last,omitempty"`
	// Aborted says that the last rollout was, and that the function has not changed since.
	Aborted bool `json:"aborted,omitempty"`
}

func rolloutStatusCommand() *cobra.Command {
	var wait bool
	cmd := remote(&cobra.Command{
		Use:   "status [FUNCTION]",
		Short: "Show each rollout's step and calls, and what it waits for",
		Args:  cobra.MaximumNArgs(1),
	}, func(s session, args []string) error {
		if wait && len(args) == 0 {
			return command.Usagef("--wait needs a function")
		}
		report, err := readRollouts(s, args)
		for step := 0; err == nil && wait && len(report.Rollouts) > 0; report, err = readRollouts(s, args) {
			if r := report.Rollouts[0]; r.Step != step {
				step = r.Step
				s.progress(describeRollout(r))
			}
			time.Sleep(250 * time.Millisecond)
		}
		if err == nil {
			err = s.report(report, func() { report.print(s.OutOrStdout()) })
		}
		if err == nil && wait && report.Aborted {
			return command.ErrReported
		}
		return err
	})
	cmd.Flags().BoolVar(&wait, "wait", false, "wait until the rollout has ended, and exit with 1 if it was aborted")
	return cmd
}

func readRollouts(s session, args []string) (report rolloutReport, err error) {
	status, err := s.client.Status(s.Context())
	report.Rollouts = slices.DeleteFunc(append([]admin.Rollout{}, status.Rollouts...), func(r admin.Rollout) bool {
		return len(args) > 0 && r.Function != args[0]
	})
	if err != nil || len(args) == 0 || len(report.Rollouts) > 0 {
		return report, err
	}
	name := args[0]
	var served store.Release
	if status.Version > 0 {
		if served, err = s.client.Release(s.Context(), status.Version); err != nil {
			return report, err
		}
	}
	f, found := served.Functions[name]
	if !found {
		return report, fmt.Errorf("no function is named %q", name)
	}
	report.Revision = f.Revision()
	entries, err := s.client.History(s.Context())
	i := slices.IndexFunc(entries, func(e store.Entry) bool { return admin.RolloutOf(e) == name })
	if i < 0 {
		return report, err
	}
	report.Last = &entries[i]
	then, err := s.client.Release(s.Context(), report.Last.Version)
	report.Aborted = strings.Contains(report.Last.Note, ": aborted in step") && then.Functions[name].SameRevision(f)
	return report, err
}

func (r rolloutReport) print(w io.Writer) {
	switch {
	case r.Revision != "":
		fmt.Fprintf(w, "no rollout is under way: revision %s takes every call\n", r.Revision)
	case len(r.Rollouts) == 0:
		fmt.Fprintln(w, "no rollout is under way")
	}
	if r.Last != nil {
		fmt.Fprintf(w, "version %d, %s: %s\n",
			r.Last.Version, r.Last.Time.Local().Format(time.DateTime), command.Printable(r.Last.Note))
	}
	for _, rollout := range r.Rollouts {
		fmt.Fprintln(w, describeRollout(rollout))
		table := command.NewTable(w, "ZONE", "SHARE", "NEW CALLS", "ERRORS", "P90", "OLD CALLS", "ERRORS", "P90")
		for _, z := range rollout.Zones {
			table.Row(z.Name, fmt.Sprintf("%g%%", z.Percent),
				z.New.Calls, z.New.Errors, p90(z.New), z.Old.Calls, z.Old.Errors, p90(z.Old))
		}
		table.Flush()
	}
}

func p90(t spec.Tally) string {
	if t.Calls == t.Errors {
		return ""
	}
	return canary.P90(t).Round(100 * time.Microsecond).String()
}

func describeRollout(r admin.Rollout) string {
	step := r.Steps[r.Step-1]
	where := "every zone"
	if len(step.Zones) > 0 {
		where = strings.Join(step.Zones, ", ")
	}
	text := fmt.Sprintf("%s: revision %s is replacing %s, step %d of %d: %g%% in %s",
		r.Function, r.Revision, r.Previous, r.Step, len(r.Steps), step.Percent, where)
	switch {
	case r.Abort != "":
		text += "; being aborted: " + r.Abort
	case r.Awaits != "":
		text += "; it waits for " + r.Awaits
	}
	if len(r.Cramped) > 0 {
		text += "; with no room for both revisions, the old one keeps every call on " + proof.List(r.Cramped)
	}
	return command.Printable(text)
}

// printRevisions lists those that have instances.
func printRevisions(w io.Writer, status admin.Status) {
	instances := map[string]int{}
	workers := map[string][]string{}
	for _, m := range status.Workers {
		for revision, count := range cmp.Or(m.Load, &spec.Load{}).Revisions {
			instances[revision] += count
			workers[revision] = append(workers[revision], m.Label)
		}
	}
	if len(instances) > 0 {
		fmt.Fprintln(w)
		table := command.NewTable(w, "FUNCTION", "REVISION", "INSTANCES", "ON")
		for _, key := range slices.Sorted(maps.Keys(instances)) {
			function, revision, _ := strings.Cut(key, "@")
			table.Row(function, revision, instances[key], proof.List(workers[key]))
		}
		table.Flush()
	}
	for _, r := range status.Rollouts {
		fmt.Fprintln(w, "\n"+describeRollout(r))
	}
}
