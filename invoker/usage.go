package invoker

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

	"tappet/internal/protocol/wire"
	"tappet/internal/spec"
)

// usage keeps what the allocator needs to know of calls. The zero usage is ready to use.
type usage struct {
	mu        sync.Mutex
	functions map[string]*functionUsage
}

type functionUsage struct {
	spec.Usage
	// present counts the calls that are here. peaks has its highest in this second and in the one before.
	present int
	peaks   [2]int
	second  int64
}

func (u *usage) change(function string, do func(*functionUsage)) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.functions == nil {
		u.functions = map[string]*functionUsage{}
	}
	if u.functions[function] == nil {
		u.functions[function] = &functionUsage{}
	}
	f := u.functions[function]
	f.age()
	do(f)
	f.peaks[0] = max(f.peaks[0], f.present)
}

func (f *functionUsage) age() {
	for now := time.Now().Unix(); f.second != now; f.second = max(min(f.second+1, now), now-1) {
		f.peaks = [2]int{f.present, f.peaks[0]}
	}
}

func (u *usage) report(functions map[string]spec.Function, instances map[string][]spec.Instance) map[string]spec.Usage {
	u.mu.Lock()
	defer u.mu.Unlock()
	maps.DeleteFunc(u.functions, func(name string, f *functionUsage) bool {
		_, kept := functions[name]
		return !kept && f.present == 0
	})
	all := map[string]spec.Usage{}
	for name, f := range u.functions {
		f.age()
		report := f.Usage
		calls := max(f.peaks[0], f.peaks[1])
		atOnce := cmp.Or(functions[name].CallsAtOnce(), max(calls, 1))
		report.Demand = (calls + atOnce - 1) / atOnce
		if calls == 0 {
			report.Recent = nil
		}
		all[name] = report
	}
	for name, list := range instances {
		report := all[name]
		report.Instances = list
		all[name] = report
	}
	return all
}

// countArrival counts a call once, however many workers it is offered to.
// It returns what to call when the offer has ended.
func (c *call) countArrival() (done func()) {
	if !c.view.allocated {
		return func() {}
	}
	first := c.view.catalog.Functions[c.function].SLO != nil && !c.hasMark(wire.CountedMark)
	c.inv.usage.change(c.function, func(f *functionUsage) {
		f.present++
		if first {
			f.Arrivals++
			c.marks += "," + wire.CountedMark
		}
	})
	return func() { c.inv.usage.change(c.function, func(f *functionUsage) { f.present-- }) }
}

// countWaiting adds the calls that a ticket stands for to the demand. It returns what to call when the ticket has
// ended.
func (c *call) countWaiting(calls int) (done func()) {
	if !c.view.allocated {
		return func() {}
	}
	c.inv.usage.change(c.function, func(f *functionUsage) { f.present += calls })
	return func() { c.inv.usage.change(c.function, func(f *functionUsage) { f.present -= calls }) }
}

// countRun needs the lease.
func (c *call) countRun(succeeded bool) {
	const kept = 32
	slo := c.lease.Definition.SLO
	if slo == nil || !succeeded {
		return
	}
	here := time.Since(c.arrived)
	run := spec.Run{Took: here - c.waited, Level: c.lease.Level()}
	c.inv.usage.change(c.function, func(f *functionUsage) {
		// Reports share the list, so it is never changed in place.
		f.Served++
		f.Recent = append(slices.Clip(f.Recent[max(0, len(f.Recent)-kept+1):]), run)
		if slo.Met(c.admission.Age+c.waited, c.admission.Age+here) {
			f.Met++
		}
	})
}
