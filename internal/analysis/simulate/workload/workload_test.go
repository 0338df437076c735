package workload

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"tappet/internal/analysis/simulate/chains"
	"tappet/internal/project"
	"tappet/internal/scheduling/schedule"
	"tappet/internal/source"
)

const config = `version: 1
workers:
  edge: {sets: [near]}
  one: {sets: [far]}
  two: {sets: [far], weight: 3}
functions:
  a: {command: [a]}
  b: {command: [b], tag: far}
  inner: {chain: [a, b]}
  outer: {chain: [a, [inner, a], a], tag: near}
`

const script = `
- near: [{workers: [{set: near}]}]
  followup: fail
- far: [{workers: [{set: far}]}]
  followup: fail
- ordered: [{workers: [{wrk: one, invalidate: max_concurrent_invocations 1}, {wrk: two}], strategy: best_first}]
  followup: fail
- shuffled: [{workers: [{set: far, strategy: random}]}]
  followup: fail
- even: [{workers: [edge, one], strategy: least_loaded}]
  followup: fail
- uneven: [{workers: [{set: far, strategy: least_loaded}]}]
  followup: fail
`

const timed = "version: 1\nfunctions: {a: {duration: 10ms, setup: 100ms}, b: {duration: 20ms, setup: 0s}}\n"

func load(t testing.TB, config string) *project.Project {
	dir := t.TempDir()
	for name, text := range map[string]string{project.FileName: config, "policy.yaml": script} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	p, found := project.Load(dir)
	if p == nil {
		t.Fatal(found)
	}
	return p
}

// run returns the problem, its schedule, and the worker of each task.
func run(t *testing.T, calls string) (p *chains.Problem, r *chains.Result, workers []string) {
	t.Helper()
	w, found := Parse(source.File{Text: timed + "calls: " + calls}, load(t, config))
	if w == nil {
		t.Fatal(found)
	}
	p = w.Problem(w.project.Workers, 1)
	r, err := chains.Simulate(t.Context(), p, chains.Variant{Dispatch: chains.Tappet, Settings: schedule.Default()})
	if err == nil {
		err = chains.Verify(p, r)
	}
	if err != nil {
		t.Fatal(err)
	}
	for _, run := range slices.Concat(r.Runs...) {
		workers = append(workers, p.Machines[r.Instances[run.Instance].Machine].Name)
	}
	return p, r, workers
}

func TestNestedChainsForkJoinAndInheritTags(t *testing.T) {
	p, r, workers := run(t, "[{function: outer, count: 1}]")
	var after [][]int
	for i, task := range p.Chains[0].Tasks {
		after = append(after, task.After)
		if (workers[i] == "edge") != (p.Functions[task.Function].Name == "a") {
			t.Errorf("task %d ran on %s", i, workers[i])
		}
	}
	if diff := cmp.Diff([][]int{nil, {0}, {1}, {0}, {2, 3}}, after); diff != "" {
		t.Error(diff)
	}
	if want := (100 + 10 + 10 + 20 + 10) * time.Millisecond; r.Latencies[0] != want {
		t.Errorf("took %v, want %v", r.Latencies[0], want)
	}
}

func TestWarmthDoesNotOverrideTheScript(t *testing.T) {
	_, _, workers := run(t, "[{function: a, tag: ordered, count: 2}, {function: a, tag: ordered, count: 1, at: 6m}]")
	if want := []string{"one", "two", "one"}; !slices.Equal(workers, want) {
		t.Errorf("best_first: got %v, want %v", workers, want)
	}
	for tag, share := range map[string][2]int{"shuffled": {70, 130}, "far": {0, 0}} {
		_, _, workers = run(t, "[{function: a, tag: "+tag+", rate: 2, for: 200s}]")
		ones := strings.Count(strings.Join(workers, " "), "one")
		if fewer := min(ones, len(workers)-ones); len(workers) != 400 || fewer < share[0] || fewer > share[1] {
			t.Errorf("%s: %d of %d calls ran on one", tag, ones, len(workers))
		}
	}
}

func TestLeastLoaded(t *testing.T) {
	_, _, workers := run(t, "[{function: a, tag: even, count: 20}]")
	for pair := range slices.Chunk(workers, 2) {
		if pair[0] == pair[1] {
			t.Fatalf("calls that arrive together should leave no worker two behind: %v", workers)
		}
	}
	_, _, workers = run(t, "[{function: a, tag: uneven, rate: 2, for: 200s}]")
	if ones := strings.Count(strings.Join(workers, " "), "one"); ones < 70 || ones > 130 {
		t.Errorf("an idle worker with a quarter of the weight got %d of %d calls", ones, len(workers))
	}
}

func FuzzParse(f *testing.F) {
	f.Add(timed + "zone: z\ncalls: [{function: outer, rate: 2.5, for: 4s, at: 1s}, {function: a, tag: far, count: 3}]")
	f.Add(timed + "calls: [{function: inner, count: 99999999999999999999}, [], {rate: {}}]")
	p := load(f, config)
	f.Fuzz(func(t *testing.T, text string) {
		w, found := Parse(source.File{Name: "w.yaml", Text: text}, p)
		if (w == nil) != found.HasErrors() {
			t.Fatalf("the workload is %v, with %v", w, found)
		}
		if w == nil {
			return
		}
		problem := w.Problem(p.Workers, 1)
		if len(problem.Chains) == 0 {
			t.Fatal("no calls")
		}
		problem.Chains = problem.Chains[:min(len(problem.Chains), 50)]
		r, err := chains.Simulate(t.Context(), problem, chains.Baseline())
		if err == nil {
			err = chains.Verify(problem, r)
		}
		if err != nil {
			t.Fatal(err)
		}
	})
}
