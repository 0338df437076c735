package bench

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"tappet/internal/project"
	"tappet/internal/protocol/admin"
	"tappet/internal/testbed"
)

// mover moves tag t0 between the sets s0 and s1.
type mover struct {
	name    string
	gateway *testbed.Gateway
	move    func(set int)
}

// time returns the milliseconds to the first call that follows a move.
func (m mover) time(b *testing.B, set int) float64 {
	var moving sync.WaitGroup
	began := time.Now()
	moving.Go(func() { m.move(set) })
	for m.gateway.MustCall("f0", "").Worker != setOf(set) {
		time.Sleep(200 * time.Microsecond)
		if time.Since(began) > time.Minute {
			b.Fatalf("no call follows the change by %s", m.name)
		}
	}
	took := time.Since(began)
	// The rest of this change must not count toward the next side's.
	moving.Wait()
	time.Sleep(100*time.Millisecond + took)
	return 1000 * took.Seconds()
}

// byApply starts from the request that "tappet apply" makes once it has read the files.
func byApply(b *testing.B, f *fleet, gateway *testbed.GatewayRole, z size) mover {
	var requests []admin.Apply
	for set := range 2 {
		loaded, diagnostics := project.Load(z.project(set).Dir(b))
		if loaded == nil {
			b.Fatal(diagnostics)
		}
		requests = append(requests, admin.Apply{Content: loaded.Content()})
	}
	return mover{fmt.Sprint("the API at ", z), gateway.Gateway, func(set int) {
		if _, err := f.control.Client.Apply(b.Context(), requests[set]); err != nil {
			b.Error(err)
		}
	}}
}

func byCommand(b *testing.B, f *fleet, gateway *testbed.GatewayRole, z size) mover {
	dirs := []string{z.project(0).Dir(b), z.project(1).Dir(b)}
	return mover{fmt.Sprint("the command at ", z), gateway.Gateway, func(set int) {
		if result := f.control.Tappet("apply", dirs[set]); result.Status != 0 {
			b.Error(result.Stdout, result.Stderr)
		}
	}}
}

func byPush(b *testing.B, z size) mover {
	p := startPusher(b, z)
	return mover{fmt.Sprint("a bare push at ", z), p.Gateway, p.push}
}

func BenchmarkApply(b *testing.B) {
	mediumFleet, mediumGateway := startCurrentFleet(b).populate(medium)
	largeFleet, largeGateway := startCurrentFleet(b).populate(large)
	movers := []mover{
		byApply(b, mediumFleet, mediumGateway, medium), byApply(b, largeFleet, largeGateway, large),
		byPush(b, size{1, 1, sets}), byPush(b, medium), byPush(b, large),
		byCommand(b, mediumFleet, mediumGateway, medium), byCommand(b, largeFleet, largeGateway, large),
	}
	ms := make([][]float64, len(movers))
	for range *turns {
		for i, m := range movers {
			ms[i] = append(ms[i], m.time(b, 1), m.time(b, 0))
		}
	}
	of := func(ours, theirs int) ratio { return ratio{ms[ours], ms[theirs], "ms"} }
	record(b, "From `apply` to the first call that follows it, at 100 tags", "%s", of(0, 3).against(atMost(2)))
	record(b, "From `apply` to the first call that follows it, at 1,000 tags", "%s", of(1, 4).against(atMost(2)))
	record(b, "The same at 1,000 tags and 5,000 functions", "%s", of(1, 0).against(atMost(5)))
	record(b, "`apply` at 100 tags", "%s", of(0, 2))
	record(b, "A bare push at 1,000 tags", "%s", of(4, 3))
	record(b, "The whole `tappet apply` command at 1,000 tags", "%s", of(6, 5))
	for measure, memory := range map[string]struct {
		pid   int
		limit float64
	}{
		"The control plane's memory through those changes": {largeFleet.control.Pid(), 120},
		"Envoy's memory through those changes":             {testbed.EnvoyOf(b, largeGateway.Pid()), 200},
	} {
		peak := peakMiB(b, memory.pid)
		record(b, measure, "**%.0f MiB** | %s", peak, atMost(memory.limit).verdict(peak))
	}
}
