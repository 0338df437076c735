package containers

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"tappet/internal/testbed"
)

// coresInCgroup is what a container finds in its own cgroup.
func (t *site) coresInCgroup(s *testbed.System, function string) float64 {
	t.Helper()
	for _, file := range []string{"cpu.max", "cpu/cpu.cfs_quota_us"} {
		if reply := s.Do(call{Target: function + "/read?q=/sys/fs/cgroup/" + file}); reply.OK() {
			quota, err := strconv.ParseFloat(strings.Fields(reply.Body)[0], 64)
			testbed.Must(t, err)
			return quota / 100_000
		}
	}
	t.Fatal("the container cannot read its quota")
	return 0
}

func coresHeld(s *testbed.System, function string) (cores float64) {
	for _, i := range s.Member("local").Load.Functions[function].Instances {
		cores += i.CPU
	}
	return cores
}

const tenantsProject = `small: {image: %[1]q, tenant: a, cpu: 0.2, concurrency: 1}
large: {image: %[1]q, tenant: b, cpu: 0.2, concurrency: 1}

wait: 2m
workers: {local: {cpu: 1.8}}
tenants: {a: {weight: 1}, b: {weight: 2}}
scaling: {reclaim: %[2]s}`

func TestTenantsShareAFullWorker(t *testing.T) {
	for _, reclaim := range []string{"deflate", "terminate"} {
		t.Run(reclaim, func(t *testing.T) {
			onBoth(t, func(t *site) {
				s := t.up(project(tenantsProject, t.probe(), reclaim))
				defer func() {
					if t.Failed() {
						t.Logf("%+v\n%+v", s.Status().Functions, s.Member("local").Load.Functions)
					}
				}()
				callers := func(function string) *testbed.Load {
					return s.StartLoad(slices.Repeat([]call{{Target: function + "?sleep=300ms"}}, 14)...)
				}
				awaitShares := func(small, large float64) {
					t.Helper()
					testbed.Await(t, fmt.Sprintf("the tenants to hold %.2f and %.2f of the CPU", small, large), func() bool {
						return math.Abs(coresHeld(s, "small")/1.8-small) < 0.05 && math.Abs(coresHeld(s, "large")/1.8-large) < 0.05
					})
					t.Logf("they hold %.3f and %.3f", coresHeld(s, "small")/1.8, coresHeld(s, "large")/1.8)
				}
				first := callers("small")
				awaitShares(1, 0)
				second := callers("large")
				awaitShares(1.0/3, 2.0/3)
				if reclaim == "deflate" {
					testbed.Await(t, "a cgroup to show the deflation", func() bool { return t.coresInCgroup(s, "small") < 0.19 })
				}
				second.AwaitMore(100)
				awaitShares(1.0/3, 2.0/3)
				if cores := t.coresInCgroup(s, "large"); cores < 0.139 || reclaim == "terminate" && cores != 0.2 {
					t.Errorf("an instance has %v cores", cores)
				}
				replies := append(first.Stop(), second.Stop()...)
				testbed.MustAllSucceed(t, replies)
				t.Logf("%d calls", len(replies))
				testbed.Await(t, "it to inflate again", func() bool { return t.coresInCgroup(s, "small") == 0.2 })
			})
		})
	}
}
