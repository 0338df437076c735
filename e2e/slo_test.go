package e2e

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"tappet/internal/protocol/admin"
	"tappet/internal/spec"
	"tappet/internal/testbed"
)

// arrive calls at the rate, for 200 ms on average, until the function that it returns is called. No call may fail.
func arrive(t *testing.T, g *testbed.Gateway, function string, rate float64) (stop func() []testbed.Reply) {
	ctx, cancel := context.WithCancel(t.Context())
	var mu sync.Mutex
	var replies []testbed.Reply
	var arrivals sync.WaitGroup
	arrivals.Go(func() {
		testbed.Poisson(ctx, 1, rate, 200*time.Millisecond, func(service time.Duration) {
			reply := g.Do(call{Target: fmt.Sprint(function, "?sleep=", service)})
			mu.Lock()
			defer mu.Unlock()
			replies = append(replies, reply)
		})
	})
	t.Cleanup(arrivals.Wait)
	return func() []testbed.Reply {
		t.Helper()
		cancel()
		arrivals.Wait()
		testbed.MustAllSucceed(t, replies)
		return replies
	}
}

func instancesOn(a *testbed.Admin, worker, function string) (kept, spare int) {
	if load := a.Member(worker).Load; load != nil {
		for _, i := range load.Functions[function].Instances {
			if i.Spare {
				spare++
			} else {
				kept++
			}
		}
	}
	return kept, spare
}

const sloConfig = `
version: 1
workers: {near: {cpu: 2, zone: x}, far: {cpu: 50, zone: y}, forbidden: {cpu: 50}}
functions:
  f: {command: [%[1]q], cpu: 1, tag: ordered, slo: {wait: 100ms}}
  hopeless: {command: [%[1]q], tag: ordered, slo: {deadline: 10ms}}
`

const sloScript = "- ordered:\n    - {workers: [near, far], strategy: best_first}\n  followup: fail\n"

func TestSLOKeepsInstancesWhereTheTagPrefers(t *testing.T) {
	t.Run("no controller", func(t *testing.T) { testSLO(t, "") })
	t.Run("controllers", func(t *testing.T) { testSLO(t, "controllers: {cx: {zone: x}, cy: {zone: y}}") })
}

func testSLO(t *testing.T, extra string) {
	s := testbed.Up(t, files{
		"tappet.yaml": fmt.Sprintf(sloConfig, testbed.Build(t, "e2e/testdata/function")) + extra, "policy.yaml": sloScript,
	}.Dir(t))
	stop := arrive(t, s.Gateway, "f", 20)
	testbed.Await(t, "instances to fill the preferred worker and go on to the next", func() bool {
		near, _ := instancesOn(s.Admin, "near", "f")
		far, _ := instancesOn(s.Admin, "far", "f")
		return near == 2 && far >= 4 && s.Function("f").Granted == near+far
	})
	status := s.Tappet("status").Must(t)
	if !strings.Contains(status, "SLO MET") || s.Metric("tappet_function_instances_granted", `function="f"`) < 4 {
		t.Error(status, s.Metrics())
	}
	replies := stop()
	if kept, spare := instancesOn(s.Admin, "forbidden", "f"); kept+spare > 0 {
		t.Errorf("%d instances run where the tag forbids", kept+spare)
	}

	// Most of these calls were refused by near before they ran on far.
	sum := func(of func(spec.Usage) int64) int {
		return int(of(s.Member("near").Load.Functions["f"]) + of(s.Member("far").Load.Functions["f"]))
	}
	testbed.Await(t, "every call to be reported", func() bool {
		return sum(func(u spec.Usage) int64 { return u.Served }) == len(replies)
	})
	if arrivals := sum(func(u spec.Usage) int64 { return u.Arrivals }); arrivals != len(replies) {
		t.Errorf("%d calls were counted as %d arrivals", len(replies), arrivals)
	}

	testbed.Await(t, "instances to be marked, and not ended", func() bool {
		_, spare := instancesOn(s.Admin, "far", "f")
		return spare > 0
	})
	starts := s.Metric("tappet_cold_starts_total")
	testbed.MustAllSucceed(t, s.Burst(6, call{Target: "f?sleep=300ms"}))
	if now := s.Metric("tappet_cold_starts_total"); now != starts {
		t.Errorf("%v instances were started beside spare ones", now-starts)
	}

	stop = arrive(t, s.Gateway, "hopeless", 20)
	testbed.Await(t, "the deadline to be reported", func() bool {
		return strings.Contains(s.Function("hopeless").Problem, "deadline")
	})
	stop()
}

func TestAllocationOutlivesItsLeader(t *testing.T) {
	t.Parallel()
	s := startSite(t)
	s.controls[0].Apply(files{
		"tappet.yaml": fmt.Sprintf("{version: 1, functions: {f: {command: [%q], slo: {wait: 100ms}}}}",
			testbed.Build(t, "e2e/testdata/function")),
	})
	stop := arrive(t, s.gateways[0].Gateway, "f", 10)
	leaders := func(control *testbed.ControlRole) []admin.ControlPlane {
		return slices.DeleteFunc(control.Status().ControlPlanes, func(plane admin.ControlPlane) bool {
			return !plane.Allocates
		})
	}
	var leader string
	testbed.Await(t, "both control planes to name one leader", func() bool {
		first, second := leaders(s.controls[0]), leaders(s.controls[1])
		if len(first) != 1 || len(second) != 1 {
			return false
		}
		leader = first[0].Address
		return leader == second[0].Address && s.controls[0].Function("f").Granted >= 3
	})
	if s.controls[0].Address != leader {
		slices.Reverse(s.controls)
	}
	s.controls[0].Kill()
	heir := s.controls[1]
	testbed.Await(t, "the other to take over", func() bool {
		now := leaders(heir)
		x, _ := instancesOn(heir.Admin, "x", "f")
		y, _ := instancesOn(heir.Admin, "y", "f")
		return len(now) == 1 && now[0].Address == heir.Address && x+y >= 3 && heir.Function("f").Granted == x+y
	})
	heir.Kill()
	// Only starting instances unasked lets so many run at once.
	testbed.Await(t, "invokers to scale by themselves", func() bool {
		replies, instances := s.gateways[0].Burst(30, call{Target: "f?sleep=400ms"}), map[string]bool{}
		testbed.MustAllSucceed(t, replies)
		for _, reply := range replies {
			instances[reply.Body] = true
		}
		return len(instances) >= 25
	})
	stop()
}
