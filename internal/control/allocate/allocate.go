// Package allocate runs package scale on live workers: their reports go in, and their allocations come out.
package allocate

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"tappet/internal/scheduling/scale"
	"tappet/internal/spec"
	"tappet/policy"
)

// Input is the system at one moment.
type Input struct {
	// Generation changes whenever Script or Topology does.
	Generation string
	Script     *policy.Script
	Topology   policy.Topology
	Functions  map[string]spec.Function
	Scaling    spec.Scaling
	// Loads has the workers that can be given instances, by label.
	Loads map[string]*spec.Load
}

// Result is one round's. Nobody changes one.
type Result struct {
	Workers   map[string]*spec.Allocation `json:"workers"`
	Functions []Function                  `json:"functions"`
}

// Function is how one function stands.
type Function struct {
	Name   string `json:"name"`
	Tenant string `json:"tenant,omitempty"`
	// Rate is in calls a second, and Met the share of recent calls that were within the SLO.
	// Both need an SLO, and Met some calls.
	Rate *float64 `json:"rate,omitempty"`
	Met  *float64 `json:"slo_met,omitempty"`
	// These count instances. Spare ones run beyond those granted.
	Wanted  int `json:"wanted"`
	Granted int `json:"granted"`
	Spare   int `json:"spare"`
	// ShareCPU and ShareMemory are its fair part of the workers, and CPU what it is granted. CPU is in cores.
	ShareCPU    float64 `json:"share_cpu"`
	ShareMemory int64   `json:"share_memory"`
	CPU         float64 `json:"cpu"`
	Problem     string  `json:"problem,omitempty"`
}

// Allocator remembers only what it has measured. It is not safe for concurrent use. The zero Allocator is ready to use.
type Allocator struct {
	demands  map[string]*demand
	readings map[string]*reading
	ticks    int

	generation string
	tiers      map[string][][]string
}

// warmUp is how many ticks it takes to see a rate. Allocating sooner would give away every instance.
const warmUp = 3

// Observe is called about once a second, by every control plane, so that any can take over.
func (a *Allocator) Observe(in Input, elapsed time.Duration) (ready bool) {
	a.learn(in, elapsed)
	a.ticks++
	return a.ticks >= warmUp
}

func milli(cores float64) int64 { return int64(math.Round(cores * 1000)) }
func cores(milli int64) float64 { return float64(milli) / 1000 }

// Allocate plans a round.
func (a *Allocator) Allocate(in Input) (*Result, error) {
	snapshot := scale.Snapshot{Tenants: in.Scaling.Tenants, Reclaim: scale.Deflate}
	if in.Scaling.Terminate {
		snapshot.Reclaim = scale.Terminate
	}
	if in.Scaling.PaperRule {
		snapshot.Rule = scale.Paper
	}
	used := map[string][]string{}
	for _, label := range slices.Sorted(maps.Keys(in.Loads)) {
		load := in.Loads[label]
		snapshot.Workers = append(snapshot.Workers, scale.Worker{
			Label: label, Capacity: scale.Room{CPU: milli(load.CPUs), Memory: load.Memory},
		})
		for name := range load.Functions {
			used[name] = append(used[name], label)
		}
	}
	for name, f := range in.Functions {
		if f.Starts() {
			snapshot.Functions = append(snapshot.Functions, a.describe(in, name, used[name]))
		}
	}
	plan, err := scale.Allocate(snapshot)
	if err != nil {
		return nil, err
	}
	return a.result(in, plan), nil
}

func (a *Allocator) describe(in Input, name string, usedOn []string) scale.Function {
	f := in.Functions[name]
	described := scale.Function{
		Name:         name,
		Tenant:       f.Tenant,
		Weight:       f.Weight,
		Size:         scale.Room{CPU: milli(f.CPU), Memory: f.Memory},
		MaxPerWorker: f.Max,
		Target:       targetOf(f.SLO),
		Tiers:        a.tiersOf(in, cmp.Or(f.Tag, policy.DefaultTag)),
	}
	// Nothing limits a bare process's CPU, so it cannot be deflated.
	if f.Image != "" {
		described.Deflation = *cmp.Or(f.Deflation, in.Scaling.Deflation, new(100*scale.DefaultDeflation)) / 100
	}
	if d := a.demands[name]; d != nil {
		percentile := 0.0
		if f.SLO.Deadline > 0 {
			percentile = f.SLO.Percentile
		}
		described.Load = scale.Load{Rate: d.Rate(), Service: d.Service(percentile), Concurrency: f.CallsAtOnce()}
	}
	permitted := slices.Concat(described.Tiers...)
	described.Min = f.Min * len(permitted)
	var calledOn, elsewhere []string
	for _, label := range usedOn {
		usage := in.Loads[label].Functions[name]
		described.Demand += usage.Demand
		if usage.Demand > 0 {
			calledOn = append(calledOn, label)
		}
		for _, i := range usage.Instances {
			described.Running = append(described.Running, scale.Instance{Worker: label, CPU: milli(i.CPU), Spare: i.Spare})
		}
		if usage.Demand > 0 && !slices.Contains(permitted, label) {
			elsewhere = append(elsewhere, label)
		}
	}
	switch {
	case f.SLO == nil && f.Min == 0:
		// It starts instances where its calls are, so room anywhere else is of no use to it.
		described.Tiers = [][]string{calledOn}
	case len(elsewhere) > 0:
		// Callers have chosen another tag.
		described.Tiers = append(slices.Clip(described.Tiers), elsewhere)
	}
	return described
}

func (a *Allocator) result(in Input, plan scale.Plan) *Result {
	result, sized, spare := &Result{Workers: map[string]*spec.Allocation{}}, map[string]bool{}, map[string]int{}
	for _, grant := range plan.Functions {
		if in.Functions[grant.Name].SLO != nil && grant.Granted > 0 {
			sized[grant.Name] = true
		}
	}
	for _, worker := range plan.Workers {
		allocation := &spec.Allocation{Contended: worker.Contended, Functions: map[string]spec.Allotment{}}
		for name := range sized {
			allocation.Functions[name] = spec.Allotment{Sized: true}
		}
		for _, action := range worker.Actions {
			allotment := spec.Allotment{
				Spare: action.Spare,
				Trim:  action.End > 0,
				Cap:   action.Cap,
				Sized: sized[action.Function],
				Keep:  make([]float64, action.Keep),
			}
			for i, cpu := range action.CPU {
				allotment.Keep[i] = cores(cpu)
			}
			allocation.Functions[action.Function], spare[action.Function] = allotment, spare[action.Function]+action.Spare
		}
		result.Workers[worker.Label] = allocation
	}
	for _, grant := range plan.Functions {
		f := Function{
			Name:        grant.Name,
			Tenant:      in.Functions[grant.Name].Tenant,
			Wanted:      grant.Wanted,
			Granted:     grant.Granted,
			Spare:       spare[grant.Name],
			ShareCPU:    cores(grant.Share.CPU),
			ShareMemory: grant.Share.Memory,
			CPU:         cores(grant.CPU),
		}
		if grant.Problem != nil {
			f.Problem = grant.Problem.Error()
		}
		if d := a.demands[grant.Name]; d != nil {
			f.Rate = &grant.Rate
			if d.arrivals >= 1 {
				f.Met = new(min(d.met/d.arrivals, 1))
			}
		}
		result.Functions = append(result.Functions, f)
	}
	return result
}

func targetOf(slo *spec.SLO) *scale.Target {
	if slo == nil {
		return nil
	}
	return &scale.Target{Wait: slo.Wait, Deadline: slo.Deadline, Percentile: slo.Percentile}
}
