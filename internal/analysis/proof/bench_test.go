package proof

import (
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	"tappet/internal/spec"
	"tappet/internal/spec/topologies"
	"tappet/policy"
)

// fleet has 1,000 workers in 10 zones, each with a controller, and 1,000 tags with an invariant each.
// Every tag has a worker of its own, a team of 20, and a zone of 100. The first so many invariants are broken.
func fleet(b *testing.B, broken int) *System {
	const size, zones, teams = 1000, 10, 50
	var workers, controllers []spec.Profile
	var content spec.Content
	var script strings.Builder
	for z := range zones {
		controllers = append(controllers, spec.Profile{Label: fmt.Sprint("ctl", z), Zone: fmt.Sprint("zone", z)})
	}
	for n := range size {
		tag, zone, team := fmt.Sprint("tag", n), fmt.Sprint("zone", n%zones), fmt.Sprint("team", n%teams)
		workers = append(workers, spec.Profile{Label: fmt.Sprint("w", n), Zone: zone, Sets: []string{zone, team}})
		fmt.Fprintf(&script, "- %s:\n    - workers: [wrk: w%d, set: %s]\n      invalidate: capacity_used 80%%\n",
			tag, n, team)
		fmt.Fprintf(&script, "    - {controller: ctl%d, topology_tolerance: same, workers: [set: %s]}\n  followup: fail\n",
			n%zones, zone)
		i := []spec.Invariant{
			{Tag: tag, OnlyIn: &spec.Places{Sets: []string{zone}}},
			{Tag: tag, NeverOn: &spec.Places{Sets: []string{fmt.Sprint("zone", (n+1)%zones)}}},
			{Tag: tag, Survives: []spec.Loss{spec.LoseWorker, spec.LoseController}},
			{NeverTogether: []string{tag, fmt.Sprint("tag", (n+1)%size)}},
		}[n%4]
		if n < broken {
			i = spec.Invariant{Tag: tag, OnlyIn: &spec.Places{Sets: []string{team}}}
		}
		content.Invariants = append(content.Invariants, i)
	}
	parsed, found := policy.Parse(policy.File{Text: script.String()})
	if found.HasErrors() {
		b.Fatal(found)
	}
	return New(content, parsed, topologies.Listed(workers, controllers))
}

func BenchmarkThousandTags(b *testing.B) {
	for _, broken := range []int{0, 10, 1000} {
		b.Run(fmt.Sprint("broken=", broken), func(b *testing.B) {
			s := fleet(b, broken)
			defer reportCPU(b, cpuTime())
			for b.Loop() {
				for n, result := range s.intact().JudgeAll() {
					if (result.Verdict == Holds) == (n < broken) {
						b.Fatal(result)
					}
				}
			}
		})
	}
	// The baseline only makes each tag's whole plan, once, and asks the interpreter about a single state.
	b.Run("baseline", func(b *testing.B) {
		s := fleet(b, 0)
		defer reportCPU(b, cpuTime())
		for b.Loop() {
			for _, tag := range s.Parsed.Tags() {
				s.Candidates(Call{Tag: tag}, Situation{})
			}
		}
	})
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// reportCPU adds a figure that other work on the machine hardly moves. It includes the garbage collector's threads.
func reportCPU(b *testing.B, before time.Duration) {
	b.ReportMetric(float64((cpuTime()-before).Milliseconds())/float64(b.N), "cpu-ms/op")
}
