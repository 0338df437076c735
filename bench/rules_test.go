package bench

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"tappet/internal/spec"
	"tappet/internal/testbed"
)

// ruledSite has real workers in two sets, and tags that each have a rule of their own.
type ruledSite struct {
	control *testbed.ControlRole
	gateway *testbed.GatewayRole
	envoy   int
	project func(set string) testbed.Files
}

func startRuledSite(b *testing.B, program, function string, tags int) ruledSite {
	cluster := testbed.NewCluster(b)
	cluster.Program = program
	s := ruledSite{control: cluster.Control("control")}
	s.project = func(set string) testbed.Files {
		var script strings.Builder
		for i := range tags {
			fmt.Fprintf(&script,
				"- t%d:\n    - workers: [{set: %s}]\n      invalidate: max_concurrent_invocations %d\n  followup: fail\n",
				i, set, 10+i)
		}
		return testbed.Files{
			"tappet.yaml": fmt.Sprintf("{version: 1, functions: {f: {url: \"http://%s\"}}}", function),
			"policy.yaml": script.String(),
		}
	}
	for i := range 10 {
		set := []string{"cloud", "vault"}[i%2]
		label := fmt.Sprint(set, "-", i)
		cluster.Worker(spec.Profile{Label: label, Sets: []string{set}})
		s.control.AwaitHealthy(label)
	}
	s.control.Apply(s.project("cloud"))
	s.gateway = cluster.Gateway("gateway", "")
	s.control.AwaitHealthy("gateway")
	s.envoy = testbed.EnvoyOf(b, s.gateway.Pid())
	awaitIdle(b, s.envoy)
	return s
}

// move returns the milliseconds of Envoy's CPU that it takes to move every tag to the set.
func (s ruledSite) move(b *testing.B, set string) float64 {
	before := exactCPU(b, s.envoy)
	s.control.Tappet("apply", "--timeout", "2m", s.project(set).Dir(b)).Must(b)
	if reply := s.gateway.MustCall("f", "t3"); !strings.HasPrefix(reply.Worker, set) {
		b.Fatal("after the move: ", reply)
	}
	awaitIdle(b, s.envoy)
	return milliseconds(exactCPU(b, s.envoy) - before)
}

func milliseconds(d time.Duration) float64 { return 1000 * d.Seconds() }

// awaitIdle returns once the process uses less than a quarter of a core.
func awaitIdle(b *testing.B, pid int) {
	const glance = 200 * time.Millisecond
	patiently(b, "Envoy to fall idle", func() bool {
		before := exactCPU(b, pid)
		time.Sleep(glance)
		return exactCPU(b, pid)-before < glance/4
	})
}

func BenchmarkManyRules(b *testing.B) {
	function := startHello(b)
	moves := func(name, program string, tags int) (ms []float64, peak float64) {
		b.Run(name, func(b *testing.B) {
			s := startRuledSite(b, program, function, tags)
			for _, set := range []string{"vault", "cloud", "vault"} {
				ms = append(ms, s.move(b, set))
			}
			peak = peakMiB(b, s.envoy)
		})
		return ms, peak
	}
	few, _ := moves("100", "", 100)
	many, peak := moves("1000", "", 1000)
	released, releasedPeak := moves("released", testbed.Released(b), 1000)
	if b.Failed() {
		return
	}
	record(b, "Envoy CPU to move 1,000 tags, each with its own rule", "%s", ratio{many, few, "ms"}.against(atMost(12)))
	record(b, "The same move", "%s", ratio{many, released, "ms"}.against(atMost(0.25)))
	record(b, "Envoy's memory through those moves", "**%.0f MiB**, and %.0f MiB in the first release | %s",
		peak, releasedPeak, atMost(200).verdict(peak))
}
