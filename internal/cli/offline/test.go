package offline

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"tappet/internal/analysis/proof"
	"tappet/internal/cli/command"
	"tappet/internal/project"
	"tappet/internal/source"
	"tappet/internal/spec"
	"tappet/internal/spec/topologies"
)

// testReport is OK only if every case passes and every invariant holds.
type testReport struct {
	OK         bool            `json:"ok"`
	Cases      []proof.Outcome `json:"cases"`
	Invariants []proof.Result  `json:"invariants"`
	// Strays are names in the tests that no member has.
	Strays source.Diagnostics `json:"diagnostics"`
}

func testCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "test [DIR]",
		Short: "Try a project's cases, and prove its invariants",
		Long: `Try the cases in a project's tests.yaml, and prove its invariants.

With --live, the workers and controllers are those of a running system. With no DIR, so are the script and the invariants.
The exit status is 1 unless every case passes and every invariant holds.`,
		Args: cobra.MaximumNArgs(1),
	}
	live := addLiveFlags(cmd)
	asJSON := command.JSONFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		s, err := live.subject(args, *asJSON)
		if err != nil {
			return err
		}
		var tests project.Tests
		if s.project != nil {
			tests = s.project.Tests
		}
		if s.project != nil && s.project.Name != spec.MainProject {
			if s.served == nil {
				return errors.New("where a team's calls run is up to the main project: give --live to test on a running system")
			}
			s.Invariants = slices.Concat(s.Invariants, tests.Invariants)
		}
		if len(tests.Cases)+len(s.Invariants) == 0 {
			return fail(cmd, nothingToTest(s), *asJSON)
		}
		report := runTests(s, tests)
		if !*asJSON {
			command.PrintLines(cmd.OutOrStdout(), report.lines(tests.Pos))
		} else if err := command.PrintJSON(cmd.OutOrStdout(), report); err != nil {
			return err
		}
		return verdict{OK: report.OK}.err()
	}
	return cmd
}

func nothingToTest(s subject) (found source.Diagnostics) {
	switch {
	case s.project == nil:
		found.Errorf(source.Pos{File: "--live"}, "name a project, or apply one that has some",
			"the version that is served has no invariants")
	case s.project.Tests.File == "":
		found.Errorf(source.Pos{File: filepath.Join(s.project.Dir, project.TestsFileName)},
			`"tappet init" in an empty folder writes one to start from`, "there is no such file")
	default:
		found.Errorf(source.Pos{File: s.project.Tests.File}, "", "it has no cases and no invariants")
	}
	return found
}

func runTests(s subject, tests project.Tests) testReport {
	r := testReport{
		Cases:      []proof.Outcome{},
		Invariants: s.JudgeAll(),
		Strays: append(
			source.Diagnostics{},
			tests.CheckPlaces(topologies.Profiles(s.Workers), topologies.Profiles(s.Controllers))...),
	}
	// Live members come and go, but in a project's own files a name that matches nothing is a typo.
	r.OK = len(r.Strays) == 0 || s.status != nil
	for _, c := range tests.Cases {
		outcome := s.Try(c)
		r.Cases = append(r.Cases, outcome)
		r.OK = r.OK && outcome.Passed
	}
	for _, result := range r.Invariants {
		r.OK = r.OK && result.Verdict == proof.Holds
	}
	return r
}

func (r testReport) lines(written map[string]source.Pos) (lines []string) {
	good := 0
	add := func(word, name, why string) {
		if pos, known := written[name]; known && why != "" {
			name += " (" + pos.String() + ")"
		}
		lines = append(lines, fmt.Sprintf("%-8s%s", word, name))
		if why == "" {
			good++
		} else {
			lines = append(lines, "        "+why)
		}
	}
	for _, c := range r.Cases {
		add(map[bool]string{true: "ok", false: "FAILED"}[c.Passed], c.Name, c.Problem)
	}
	passed := good
	for _, i := range r.Invariants {
		add(map[proof.Verdict]string{proof.Holds: "holds", proof.Broken: "BROKEN", proof.Unknown: "UNKNOWN"}[i.Verdict],
			i.Name, i.Scenario)
	}
	summary := fmt.Sprintf("%d/%d cases pass, %d/%d invariants hold", passed, len(r.Cases), good-passed, len(r.Invariants))
	if len(r.Strays) > 0 {
		summary += ", but no member has " + english.Plural(len(r.Strays), "name", "") + " in them"
	}
	return append(lines, summary)
}
