// Package picker orders a call's offers where that depends on the moment.
// It runs beside a gateway's Envoy, which asks it by ext_proc.
//
// It only reorders. If it does not answer, or does not know the plan, the call takes the order as written.
package picker

import (
	"maps"
	"sync"
	"time"

	"tappet/internal/protocol/node"
	"tappet/internal/scheduling/costs"
	"tappet/internal/spec"
)

// figuresLast is how long the workers' latencies stand when no control plane sends newer ones.
const figuresLast = 5 * time.Second

// Picker is safe for concurrent use. The zero Picker knows no plan.
type Picker struct {
	mu      sync.Mutex
	catalog *spec.Catalog
	model   *costs.Model
	// orders has the newest generation's, and previous those of the one before, which Envoy may still hold.
	orders, previous map[string]*node.PickTree
	// last is by function.
	last map[string]map[*node.PickTree][]int

	latencies map[string]spec.Latencies
	heard     time.Time
}

// SetPlans takes a generation.
func (p *Picker) SetPlans(catalog *spec.Catalog, orders map[string]*node.PickTree) {
	// The control plane has checked the costs.
	model, _ := costs.New(catalog.Functions, catalog.Services, p.costs())
	p.mu.Lock()
	defer p.mu.Unlock()
	p.catalog, p.model, p.previous, p.orders = catalog, model, p.orders, maps.Clone(orders)
	p.last = map[string]map[*node.PickTree][]int{}
}

// SetLatencies takes every worker's figures, by its label.
func (p *Picker) SetLatencies(latencies map[string]spec.Latencies) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.latencies, p.heard = latencies, time.Now()
}

func (p *Picker) costs() *costs.Model {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.model
}

// listedAs returns the name under which the catalog has a function.
func (p *Picker) listedAs(function string) string {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.catalog != nil {
		if _, listed := p.catalog.Functions[function]; listed {
			return function
		}
	}
	return spec.AnyFunction
}

// units returns the units of the named order as a call should try them, or nil if that order is not known.
func (p *Picker) units(id, function string, call costs.Call) []int {
	p.mu.Lock()
	order, model, latencies := p.orders[id], p.model, p.latencies
	if order == nil {
		order = p.previous[id]
	}
	if time.Since(p.heard) > figuresLast {
		latencies = nil
	}
	p.mu.Unlock()
	if order == nil {
		return nil
	}
	arguments, known := model.Arguments(function, call), map[string]float64{}
	eachWorker(order, func(worker string) {
		if _, done := known[worker]; !done {
			ms, ok := model.Cost(function, arguments, latencies[worker])
			known[worker] = ms
			if !ok {
				known[worker] = unknown
			}
		}
	})
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.last[function] == nil {
		p.last[function] = map[*node.PickTree][]int{}
	}
	return ranking{function, func(worker string) float64 { return known[worker] }, p.last[function]}.rank(order).units
}

func eachWorker(o *node.PickTree, do func(string)) {
	for _, worker := range o.Workers {
		do(worker)
	}
	for _, child := range o.Children {
		eachWorker(child, do)
	}
}
