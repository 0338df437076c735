package teams

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"tappet/internal/observe/audit"
	"tappet/internal/testbed"
)

func (s *site) audit(args ...string) (report audit.Report) {
	s.Helper()
	result := s.admin.run(append([]string{"audit", "--tag", "both", "--since", "30d", "--json"}, args...)...)
	testbed.Must(s, json.Unmarshal([]byte(result.Stdout), &report))
	if report.Complete != (result.Status == 0) || report.Complete != (len(report.Gaps) == 0) {
		s.Fatalf("exit status %d for %s", result.Status, result.Stdout)
	}
	return report
}

// mustMatch wants each worker's count to be what its function recorded. Only calls within a named gap may be missing.
func (s *site) mustMatch(report audit.Report, recordFile string) {
	s.Helper()
	ran, inGaps, counted := map[string]int64{}, map[string]int64{}, map[string]int64{}
	for line := range strings.Lines(testbed.OnDisk(s, recordFile)) {
		var worker string
		var nanoseconds int64
		_, err := fmt.Sscan(line, &worker, &nanoseconds)
		testbed.Must(s, err)
		at := time.Unix(0, nanoseconds)
		ran[worker]++
		if slices.ContainsFunc(report.Gaps, func(g audit.Gap) bool {
			return g.Worker == worker && !at.Before(g.From) && !at.After(g.Until)
		}) {
			inGaps[worker]++
		}
	}
	for _, count := range report.Counts {
		counted[count.Worker] += count.Calls
	}
	for _, worker := range []string{"a", "b"} {
		s.Logf("%s ran %d, of which %d in gaps; counted %d", worker, ran[worker], inGaps[worker], counted[worker])
		if ran[worker] == 0 || counted[worker] > ran[worker] || counted[worker] < ran[worker]-inGaps[worker] {
			s.Fatalf("the report is wrong: %+v", report)
		}
	}
}

func gapsOf(report audit.Report) (all string) {
	for _, gap := range report.Gaps {
		all += gap.Worker + ": " + gap.Reason + "\n"
	}
	return all
}

func TestTheAuditMatchesOrNamesTheGap(t *testing.T) {
	t.Parallel()
	s := newSite(t, testbed.NewCluster(t))
	record := filepath.Join(t.TempDir(), "record")
	functions := "f: " + function(t, fmt.Sprintf("env: {RECORD: %q}", record)) + ", other: " + function(t, "")
	s.admin.apply(mainProject(functions, "")).Must(t)
	run := func() {
		testbed.MustAllSucceed(t, s.gateway.Burst(40, call{Target: "f", Tag: "both"}))
		s.gateway.MustCall("other", "a")
	}
	restart := func(role *testbed.Role) {
		role.Restart()
		role.AwaitLine(0, "ready: ")
		s.control.AwaitHealthy("a", "b", "gateway")
	}

	t.Log("orderly stops and a killed control plane lose nothing")
	run()
	s.workers["a"].Terminate()
	restart(s.workers["a"])
	restart(s.control.Role)
	run()
	report := s.audit()
	s.mustMatch(report, record)
	if !report.Complete || len(report.Stops) != 1 || report.Zones["a"]+report.Zones["b"] != 80 ||
		len(report.Versions) != 1 {
		t.Fatalf("%+v", report)
	}
	s.admin.run("audit", "--tag", "bothh").MustFail(t, 1, `did you mean "both"`)

	t.Log("a kill leaves a gap, which starts where the counts on disk end")
	testbed.Await(t, "the counts to be written", func() bool {
		return strings.Contains(testbed.OnDisk(t, filepath.Join(s.workers["b"].StateDir, "audit")), `"tag":"both"`)
	})
	run()
	restart(s.workers["b"])
	run()
	report = s.audit()
	s.mustMatch(report, record)
	if got := gapsOf(report); got != "b: it ended without writing its last counts\n" {
		t.Fatal(got)
	}

	t.Log("a worker that has lost its disk is named, and so is one that has left")
	s.workers["a"].Terminate()
	testbed.Must(t, os.RemoveAll(s.workers["a"].StateDir))
	restart(s.workers["a"])
	s.workers["b"].Terminate()
	s.control.Restart()
	s.control.AwaitLine(0, "ready: ")
	s.control.AwaitHealthy("a")
	report = s.audit()
	s.mustMatch(report, record)
	testbed.MustHave(t, gapsOf(report), "a: its record does not reach back", "b: it gave no record")
	table := s.admin.run("audit", "--tag", "both")
	testbed.MustHave(t, table.Stdout, "NO RECORD OF", "INCOMPLETE")
	rows, err := csv.NewReader(strings.NewReader(s.admin.run("audit", "--csv").Stdout)).ReadAll()
	testbed.Must(t, err)
	if !slices.ContainsFunc(rows, func(row []string) bool { return row[0] == "gap" && row[4] == "b" }) {
		t.Errorf("the CSV has no gap: %q", rows)
	}

	t.Log("a control plane that has lost its roll says so")
	s.control.Kill()
	testbed.Must(t, os.Remove(filepath.Join(s.control.StateDir, "roll.json")))
	s.control.Restart()
	s.control.AwaitLine(0, "ready: ")
	testbed.MustHave(t, gapsOf(s.audit()), ": no control plane knows which workers there were")
}
