package containers

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
	"testing"

	"tappet/internal/spec"
	"tappet/internal/testbed"
	"tappet/internal/testbed/containerbed"
	"tappet/internal/testbed/imagebed"
)

// workloads have the paper's users. Those that take seconds make fewer calls,
// and nobody waits 11 minutes for an instance to expire.
var workloads = []struct {
	function     string
	users, calls int
}{{"hellojs", 4, 200}, {"sleep", 4, 2}, {"matrixMult", 4, 200}, {"cold-start", 1, 3}}

// BenchmarkPaper runs the overhead functions of the tAPP paper's section 5 with no script,
// and then with one under each distribution.
func BenchmarkPaper(b *testing.B) {
	env, _ := containerbed.Use(b, containerbed.Runc)
	image := imagebed.Layout(b, containerbed.ActionRuntime(b))
	const noScript = "no-script"
	baseline := map[string]float64{}
	for _, setting := range append([]string{noScript}, spec.Distributions()...) {
		b.Run(setting, func(b *testing.B) {
			dir := testbed.Example(b, "containers/actions")
			config, err := os.ReadFile(filepath.Join(dir, "tappet.yaml"))
			testbed.Must(b, err)
			text := regexp.MustCompile(`image: .*`).ReplaceAllLiteralString(string(config), "image: "+image)
			if setting == noScript {
				testbed.Must(b, os.Remove(filepath.Join(dir, "policy.yaml")))
			} else {
				text += "distribution: " + setting + "\n"
			}
			testbed.Files{"tappet.yaml": text}.WriteTo(b, dir)
			s := testbed.UpWith(b, dir, env...)
			testbed.Await(b, "every worker to have the image", func() bool {
				return s.Metric("tappet_prepared_containers") == float64(3*len(workloads))
			})
			for _, w := range workloads {
				b.Run(w.function, func(b *testing.B) {
					var all samples
					for b.Loop() {
						all = append(all, runUsers(b, s, w.function, w.users, w.calls)...)
					}
					if setting == noScript {
						baseline[w.function] = all.medianMillis()
					}
					b.ReportMetric(0, "ns/op")
					b.ReportMetric(all.medianMillis(), "median-ms")
					if baseline[w.function] > 0 {
						b.ReportMetric(all.medianMillis()/baseline[w.function], "/no-script")
					}
				})
			}
		})
	}
}

func runUsers(b *testing.B, s *testbed.System, function string, users, calls int) samples {
	times := make([]samples, users)
	for range calls {
		if function == "cold-start" {
			testbed.Await(b, "the instance to expire", func() bool {
				return s.Metric("tappet_instances", `function="cold-start"`) == 0
			})
		}
		replies := make([]testbed.Reply, users)
		var callers sync.WaitGroup
		for user := range users {
			callers.Go(func() { times[user].time(func() { replies[user] = s.Do(testbed.Call{Target: function}) }) })
		}
		callers.Wait()
		testbed.MustAllSucceed(b, replies)
	}
	return slices.Concat(times...)
}
