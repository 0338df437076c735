package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"tappet/internal/analysis/proof"
	"tappet/internal/spec"
	"tappet/internal/testbed"
	"tappet/internal/testbed/consultest"
)

const (
	edgeOnly   = "private: {blocks: [workers: [set: edge]], followup: fail}"
	anywhere   = "private: {blocks: [workers: [set: edge], workers: '*'], followup: fail}"
	invariants = `version: 1
invariants:
  - {name: stays, tag: private, only_in: {zones: [plant]}}
  - {name: outlives, tag: private, survives: [worker]}
`
)

func awaitVerdict(t *testing.T, a *testbed.Admin, name string, want proof.Verdict) {
	t.Helper()
	testbed.Await(t, fmt.Sprintf("%q to be %s", name, want), func() bool {
		for _, result := range a.Status().Invariants {
			if result.Name == name {
				return result.Verdict == want
			}
		}
		return false
	})
}

func TestApplyKeepsInvariants(t *testing.T) {
	t.Parallel()
	cluster := testbed.NewCluster(t, "--consul", consultest.Start(t).Address)
	control := cluster.Control("control")
	worker := func(label, zone string, sets ...string) *testbed.Role {
		return cluster.Worker(spec.Profile{Label: label, Zone: zone, Sets: sets, Weight: 1, Slots: 2})
	}
	worker("a", "plant", "edge")
	worker("b", "plant", "edge")
	worker("c", "cloud")
	control.AwaitHealthy("a", "b", "c")
	// The file lists no workers, so only the live ones can show a breach.
	project := func(script, tests string) string {
		p := files{"tappet.yaml": `{version: 1, functions: {f: {url: "http://127.0.0.1:1"}}}`, "policy.yaml": script}
		if tests != "" {
			p["tests.yaml"] = tests
		}
		return p.Dir(t)
	}
	good, bad := project(edgeOnly, invariants), project(anywhere, invariants)
	control.Tappet("apply", good).Must(t)
	testbed.MustHave(t, control.Tappet("test").Must(t), "2/2 invariants hold")
	testbed.MustHave(t, control.Tappet("diff", good).Must(t), "no change")

	const scenario = "with a and b full, a call tagged private can run on c (zone cloud)"
	control.Tappet("apply", bad).MustFail(t, 1, scenario)
	control.Tappet("apply", project(anywhere, "")).MustFail(t, 1, "although this change removes or alters it")
	control.Tappet("apply", bad, "--force", " ").MustFail(t, 2, "takes a reason")
	testbed.MustHave(t, control.Tappet("apply", bad, "--dry-run", "--force", "x").Must(t),
		"tag private: gains zone cloud", scenario)
	if version := control.Status().StoredVersion; version != 1 {
		t.Fatalf("version %d is stored", version)
	}
	control.Tappet("apply", bad, "--force", "the plant is flooded").Must(t)
	testbed.MustHave(t, control.Tappet("history").Must(t), "[forced against stays: the plant is flooded]")
	awaitVerdict(t, control.Admin, "stays", proof.Broken)
	testbed.MustHave(t, control.Tappet("status").Must(t), "broken: stays: "+scenario)
	if broken := control.Metric("tappet_invariant_broken", `invariant="stays"`); broken != 1 {
		t.Errorf("the gauge is %v", broken)
	}
	control.Tappet("rollback").Must(t)
	control.Tappet("rollback").MustFail(t, 1, scenario)
	awaitVerdict(t, control.Admin, "stays", proof.Holds)

	control.Tappet("drain", "b").Must(t)
	awaitVerdict(t, control.Admin, "outlives", proof.Broken)
	testbed.MustHave(t, control.Tappet("explain", "--tag", "private").Must(t),
		"now: draining", "now: accepts (0/2 calls", "a call now goes to: a\n")
	testbed.MustHave(
		t,
		testbed.Run(t, testbed.Command(t, "__complete", "drain", "--admin", control.AdminAddress, "c")).Must(t),
		"c\ncloud\n",
	)

	worker("stray", "cloud", "edge")
	testbed.Await(t, "status to name the stray", func() bool {
		return strings.Contains(control.Tappet("status").Must(t), `the worker "stray" gets no calls tagged "private"`)
	})
	awaitVerdict(t, control.Admin, "stays", proof.Holds)
	testbed.MustHave(t, control.Tappet("explain", "--tag", "private").Must(t),
		`left out: the worker stray, for the invariant "stays"`, "a call now goes to: a\n")
	// Drift must not keep out every other change, nor let calls get further.
	control.Tappet("apply", good).Must(t)
	control.Tappet("apply", bad).MustFail(t, 1, "can run on c (zone cloud)")
	testbed.MustHave(t, control.Tappet("diff", good).Must(t), "no change")
	// Without the invariant, the stray would get calls.
	unguarded := project(edgeOnly, "")
	control.Tappet("apply", unguarded).MustFail(t, 1, "can run on stray")
	testbed.MustHave(
		t,
		control.Tappet("apply", unguarded, "--force", "x").Stderr,
		`no longer kept: "stays" and "outlives"`,
	)
}

func TestNewProjectRunsAndKeepsItsInvariants(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "new")
	testbed.Run(t, testbed.Command(t, "init", dir)).Must(t)
	s := testbed.Up(t, dir)
	if reply := s.MustCall("hello", "private"); reply.Zone != "office" || reply.Body != "hello from "+reply.Worker+"\n" {
		t.Error(reply)
	}
	refused := func(change files, why string) {
		t.Helper()
		seen := len(s.Lines())
		change.WriteTo(t, dir)
		s.AwaitLine(seen, "not reloaded")
		testbed.MustHave(t, strings.Join(s.Lines()[seen:], "\n"), why)
	}
	tests, err := os.ReadFile(filepath.Join(dir, "tests.yaml"))
	testbed.Must(t, err)

	// Only the topology changes here.
	refused(edit(t, dir, "[rented]", "[rented, own]"), "can run on cloud-1")
	if sets := s.Member("cloud-1").Sets; len(sets) != 1 {
		t.Errorf("the refused edit put cloud-1 in %v", sets)
	}
	s.Save(files{"tests.yaml": string(tests) + "force: a drill\n"})
	testbed.MustHave(t, s.Tappet("history").Must(t), "[forced against private calls stay in the office: a drill]")
	awaitVerdict(t, s.Admin, "private calls stay in the office", proof.Broken)

	s.Save(edit(t, dir, "[rented, own]", "[rented]"))
	refused(edit(t, dir, "[rented]", "[rented, own]"), "is from an earlier change")
}
