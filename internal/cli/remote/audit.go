package remote

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"tappet/internal/cli/command"
	"tappet/internal/observe/audit"
)

func auditCommand() *cobra.Command {
	var query audit.Query
	var asCSV, actions bool
	since := command.Lifetime(30 * 24 * time.Hour)
	cmd := remote(&cobra.Command{
		Use:   "audit",
		Short: "Say where calls ran, by the workers' own records, and what is not known",
		Long: `Say where calls ran, by the workers' own records, and what is not known.

The exit status is 1 if there is a worker or a period with no record.`,
		Example: "  tappet audit --tag critical --since 30d\n  tappet audit --actions --since 7d",
		Args:    cobra.NoArgs,
	}, func(s session, _ []string) error {
		query.Since = time.Now().Add(-time.Duration(since))
		if actions {
			return listActions(s, query.Since, asCSV)
		}
		report, err := s.client.Audit(s.Context(), query)
		if err != nil {
			return err
		}
		if asCSV {
			err = writeCSV(s.OutOrStdout(), auditRows(report))
		} else {
			err = s.report(report, func() { printAudit(s.OutOrStdout(), report) })
		}
		if len(report.Counts) == 0 && query.Tag+query.Function+query.Project != "" && !report.Complete {
			s.progress("no worker that answered has counted such a call: check the names that you gave")
		}
		if err == nil && !report.Complete {
			return command.ErrReported
		}
		return err
	})
	flags := cmd.Flags()
	flags.StringVar(&query.Tag, "tag", "", "count only the calls with this tag")
	flags.StringVar(&query.Function, "function", "", "count only the calls to this function")
	flags.StringVar(&query.Project, "project", "", "count only the calls to this project's functions")
	flags.Var(&since, "since", "how far back to look; counts start at that hour's beginning")
	flags.BoolVar(&query.Hourly, "hourly", false, "keep each hour apart")
	flags.BoolVar(&asCSV, "csv", false, "print CSV")
	flags.BoolVar(&actions, "actions", false, "list who did what through the admin API, and no calls")
	cmd.MarkFlagsMutuallyExclusive("csv", "json")
	for _, flag := range []string{"tag", "function", "project", "hourly"} {
		cmd.MarkFlagsMutuallyExclusive("actions", flag)
	}
	return completed([]*cobra.Command{cmd})[0]
}

func utc(t time.Time) string { return t.UTC().Format(time.RFC3339) }

func printAudit(w io.Writer, r audit.Report) {
	fmt.Fprintf(w, "calls from %s until %s\n\n", utc(r.Since), utc(r.Until))
	table := command.NewTable(w, "ZONE", "CALLS")
	for _, zone := range slices.Sorted(maps.Keys(r.Zones)) {
		table.Row(zone, r.Zones[zone])
	}
	table.Flush()
	fmt.Fprintln(w)
	printCounts(w, r)
	fmt.Fprintln(w)
	table = command.NewTable(w, "VERSION", "IN FORCE SINCE", "BY")
	for _, v := range r.Versions {
		table.Row(v.Version, utc(v.Since), v.By)
	}
	table.Flush()
	if len(r.Versions) > 0 && r.Versions[0].Version > 1 && r.Versions[0].Since.After(r.Since) {
		fmt.Fprintln(w, "the history does not have the versions before those")
	}
	printGaps(w, "STOPPED WORKER", r.Stops)
	printGaps(w, "NO RECORD OF", r.Gaps)
	if r.Complete {
		fmt.Fprintln(w, "\ncomplete: every worker has a record of the whole period")
	} else {
		fmt.Fprintf(w, "\nINCOMPLETE: more calls may have run, in %s\n", english.Plural(len(r.Gaps), "gap", ""))
	}
}

// printCounts has one row for all the versions under which a revision ran.
func printCounts(w io.Writer, r audit.Report) {
	headings := []any{"ZONE", "WORKER", "TAG", "FUNCTION", "REVISION", "VERSIONS", "CALLS"}
	if r.Hourly {
		headings = append(headings, "HOUR")
	}
	var rows []audit.Count
	versions, calls := map[audit.Count][]string{}, map[audit.Count]int64{}
	for _, count := range r.Counts {
		row := count
		row.Version, row.Calls = 0, 0
		if versions[row] == nil {
			rows = append(rows, row)
		}
		versions[row] = append(versions[row], strconv.FormatInt(count.Version, 10))
		calls[row] += count.Calls
	}
	table := command.NewTable(w, headings...)
	for _, row := range rows {
		held := versions[row]
		if len(held) > 4 {
			held = []string{held[0] + " to " + held[len(held)-1]}
		}
		cells := []any{
			row.Zone,
			row.Worker,
			row.Tag,
			row.Function,
			row.Revision,
			strings.Join(held, ","),
			calls[row],
			utc(row.Hour),
		}
		table.Row(cells[:len(headings)]...)
	}
	table.Flush()
}

func printGaps(w io.Writer, heading string, gaps []audit.Gap) {
	if len(gaps) == 0 {
		return
	}
	fmt.Fprintln(w)
	table := command.NewTable(w, heading, "ZONE", "FROM", "UNTIL", "WHY")
	for _, gap := range gaps {
		table.Row(cmp.Or(gap.Worker, "(any worker)"), gap.Zone, utc(gap.From), utc(gap.Until), gap.Reason)
	}
	table.Flush()
}

// auditRows has the gaps too, so that a spreadsheet cannot show the counts without them.
func auditRows(r audit.Report) [][]string {
	rows := [][]string{
		{"kind", "from", "until", "zone", "worker", "tag", "project", "function", "revision", "version", "calls", "note"},
	}
	for _, c := range r.Counts {
		from, until := r.Since, r.Until
		if r.Hourly {
			from, until = c.Hour, c.Hour.Add(time.Hour)
		}
		rows = append(rows, []string{
			"calls", utc(from), utc(until), c.Zone, c.Worker, c.Tag, c.Project, c.Function, c.Revision,
			strconv.FormatInt(c.Version, 10), strconv.FormatInt(c.Calls, 10), "",
		})
	}
	addGaps := func(kind string, gaps []audit.Gap) {
		for _, g := range gaps {
			rows = append(rows, []string{kind, utc(g.From), utc(g.Until), g.Zone, g.Worker, "", "", "", "", "", "", g.Reason})
		}
	}
	addGaps("gap", r.Gaps)
	addGaps("stopped", r.Stops)
	for _, v := range r.Versions {
		rows = append(rows,
			[]string{"version", utc(v.Since), "", "", "", "", "", "", "", strconv.FormatInt(v.Version, 10), "", v.By})
	}
	return rows
}

// writeCSV keeps a spreadsheet from taking somebody's text for a formula.
func writeCSV(w io.Writer, rows [][]string) error {
	for _, row := range rows {
		for i, cell := range row {
			if strings.IndexAny(cell, "=+-@\t\r") == 0 {
				row[i] = "'" + cell
			}
		}
	}
	return csv.NewWriter(w).WriteAll(rows)
}

func listActions(s session, since time.Time, asCSV bool) error {
	log, err := s.client.Actions(s.Context(), since)
	if err != nil {
		return err
	}
	rows := [][]string{{"when", "control plane", "who", "what", "details"}}
	for _, a := range log.Actions {
		var details []string
		for _, key := range slices.Sorted(maps.Keys(a.Details)) {
			details = append(details, fmt.Sprintf("%s=%q", key, a.Details[key]))
		}
		rows = append(rows, []string{utc(a.Time), a.Plane, a.Who, a.What, strings.Join(details, " ")})
	}
	if asCSV {
		err = writeCSV(s.OutOrStdout(), rows)
	} else {
		err = s.report(log, func() {
			table := command.NewTable(s.OutOrStdout(), "WHEN", "CONTROL PLANE", "WHO", "WHAT", "DETAILS")
			for _, row := range rows[1:] {
				table.Row(row[0], row[1], row[2], row[3], row[4])
			}
			table.Flush()
		})
	}
	for _, missing := range log.Missing {
		s.progress("INCOMPLETE: " + missing)
	}
	if err == nil && len(log.Missing) > 0 {
		return command.ErrReported
	}
	return err
}
