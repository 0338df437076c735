package remote

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"tappet/internal/analysis/proof"
	"tappet/internal/cli/command"
	"tappet/internal/protocol/admin"
	"tappet/internal/spec"
)

func statusCommand() *cobra.Command {
	var check bool
	cmd := remote(&cobra.Command{
		Use: "status", Short: "Show zones, workers and proxies, with their health, load and version", Args: cobra.NoArgs,
	}, func(s session, _ []string) error {
		status, err := s.client.Status(s.Context())
		if err != nil {
			return err
		}
		if err := s.report(status, func() { printStatus(s.OutOrStdout(), status) }); err != nil {
			return err
		}
		if check && len(problemsOf(status)) > 0 {
			return command.ErrReported
		}
		return nil
	})
	cmd.Flags().BoolVar(&check, "check", false, "exit with 1 if any problem is listed")
	return cmd
}

func printStatus(w io.Writer, status admin.Status) {
	fmt.Fprintf(w, "version %d\n\n", status.Version)
	table := command.NewTable(w, "ZONE", "WORKERS UP", "CONTROLLERS UP", "CALLS")
	for _, z := range status.Zones {
		table.Row(z.Name, outOf(z.HealthyWorkers, z.Workers),
			outOf(z.HealthyControllers, z.Controllers), outOf(z.Running, z.Slots))
	}
	table.Flush()

	fmt.Fprintln(w)
	table = command.NewTable(w,
		"WORKER", "ZONE", "SETS", "STATE", "VERSION", "CALLS", "QUEUED", "CPU", "TAPPET", "CERTIFICATE UNTIL")
	for _, m := range status.Workers {
		load := []any{"", "", ""}
		if l := m.Load; l != nil {
			load = []any{outOf(l.Running, l.Slots), l.Queued, fmt.Sprintf("%.0f%%", l.CPUPercent)}
		}
		row := []any{m.Label, m.Zone, strings.Join(m.Sets, ","), state(m), held(m, status)}
		table.Row(slices.Concat(row, load, []any{m.TappetVersion, until(m.Process)})...)
	}
	table.Flush()

	fmt.Fprintln(w)
	table = command.NewTable(w, "ROLE", "LABEL", "ZONE", "STATE", "VERSION", "ADDRESS", "TAPPET", "CERTIFICATE UNTIL")
	for role, m := range status.Members() {
		if role != "worker" {
			table.Row(role, m.Label, m.Zone, state(m), held(m, status), m.Address, m.TappetVersion, until(m.Process))
		}
	}
	for _, c := range status.ControlPlanes {
		health := map[bool]string{false: "healthy", true: "cut off"}[c.Stale]
		table.Row("control", c.Label, c.Zone, health, c.Version, c.Address, c.TappetVersion, until(c.Process))
	}
	table.Flush()

	printWaiting(w, status.Gateways)
	printQueues(w, status.Gateways)
	printInvariants(w, status.Invariants)
	printRevisions(w, status)
	printFunctions(w, status)
	printLatencies(w, status.Workers)
	for _, m := range status.Workers {
		if m.Load != nil {
			for _, function := range slices.Sorted(maps.Keys(m.Load.Progress)) {
				fmt.Fprintln(w, command.Printable(fmt.Sprintf("%s on %s: %s", function, m.Label, m.Load.Progress[function])))
			}
		}
	}
	if problems := problemsOf(status); len(problems) > 0 {
		fmt.Fprintln(w, "\nproblems:")
		for _, problem := range problems {
			fmt.Fprintln(w, "  "+command.Printable(problem))
		}
	}
}

func printWaiting(w io.Writer, gateways []admin.Member) {
	var counts []string
	for _, m := range gateways {
		if m.Waiting > 0 {
			counts = append(counts, fmt.Sprintf("%d in %s", m.Waiting, m.Label))
		}
	}
	if len(counts) > 0 {
		fmt.Fprintln(w, "\ncalls waiting for a worker: "+command.Printable(strings.Join(counts, ", ")))
	}
}

// printInvariants counts those that hold, since there may be thousands.
func printInvariants(w io.Writer, results []proof.Result) {
	if len(results) == 0 {
		return
	}
	others := slices.DeleteFunc(slices.Clone(results), func(r proof.Result) bool { return r.Verdict == proof.Holds })
	fmt.Fprintf(w, "\ninvariants: %s hold\n", outOf(len(results)-len(others), len(results)))
	for _, r := range others {
		fmt.Fprintln(w, command.Printable(fmt.Sprintf("  %s: %s: %s", r.Verdict, r.Name, r.Scenario)))
	}
}

func printFunctions(w io.Writer, status admin.Status) {
	if len(status.Functions) == 0 {
		return
	}
	fmt.Fprintln(w)
	table := command.NewTable(w, "FUNCTION", "TENANT", "RATE", "WANTED", "GRANTED", "SPARE", "CPU", "SHARE", "SLO MET")
	for _, f := range status.Functions {
		var rate, met string
		if f.Rate != nil {
			rate = fmt.Sprintf("%.1f/s", *f.Rate)
		}
		if f.Met != nil {
			met = fmt.Sprintf("%.1f%%", 100**f.Met)
		}
		table.Row(f.Name, f.Tenant, rate, f.Wanted, f.Granted,
			f.Spare, f.CPU, fmt.Sprintf("%g cores, %s", f.ShareCPU, humanize.IBytes(uint64(f.ShareMemory))), met)
	}
	table.Flush()
}

func printLatencies(w io.Writer, workers []admin.Member) {
	workers = slices.DeleteFunc(slices.Clone(workers), func(m admin.Member) bool {
		return m.Load == nil || len(m.Load.Latencies) == 0
	})
	var services []string
	for _, m := range workers {
		services = slices.AppendSeq(services, maps.Keys(m.Load.Latencies))
	}
	services = slices.Compact(slices.Sorted(slices.Values(services)))
	if len(services) == 0 {
		return
	}
	fmt.Fprintln(w)
	heads := []any{"LATENCY FROM"}
	for _, service := range services {
		heads = append(heads, service)
	}
	table := command.NewTable(w, heads...)
	for _, m := range workers {
		row := []any{m.Label}
		for _, service := range services {
			switch ms, known := m.Load.Latencies[service]; {
			case !known:
				row = append(row, "unknown")
			case ms == spec.Unreachable:
				row = append(row, "unreachable")
			default:
				row = append(row, fmt.Sprintf("%.1f ms", ms))
			}
		}
		table.Row(row...)
	}
	table.Flush()
}

func outOf(part, whole int) string { return fmt.Sprintf("%d/%d", part, whole) }

func until(p admin.Process) string {
	if p.Own.Expires.IsZero() {
		return ""
	}
	return p.Own.Expires.UTC().Format(time.RFC3339)
}

func state(m admin.Member) string {
	switch {
	case m.Address == "":
		return "gone"
	case !m.Healthy:
		return "down"
	case m.Drained && m.Idle:
		return "drained"
	case m.Draining:
		return "draining"
	case m.Shedding != "":
		return "shedding"
	case m.Direct():
		return "listed"
	}
	return "healthy"
}

func held(m admin.Member, status admin.Status) string {
	switch {
	case m.Direct():
		return "direct"
	case !m.Connected:
		return "no link"
	case !m.Current && status.Settled || m.Version < status.Version:
		return fmt.Sprintf("%d (old)", m.Version)
	}
	return fmt.Sprint(m.Version)
}

// problemsOf adds those that a control plane of the first release does not list itself.
func problemsOf(status admin.Status) []string {
	if status.ProblemDetails == nil {
		status.AddImpliedProblems()
		if status.Stale {
			status.AddProblem(admin.ProblemControlPlane, "", admin.StaleProblem)
		}
	}
	return status.Problems
}
