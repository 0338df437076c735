// Package picker orders a call's offers where the order depends on live latencies.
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

// latenciesTTL is how long the workers' latencies hold when no control plane sends newer ones.
const latenciesTTL = 5 * time.Second

// Picker is safe for concurrent use. The zero Picker knows no plan.
type Picker struct {
	mu      sync.Mutex
	catalog *spec.Catalog
	model   *costs.Model
	// trees has the newest generation's pick trees, and previous those of the one before, which Envoy may still hold.
	trees, previous map[string]*node.PickTree
	// last has each function's ranking.last.
	last map[string]map[*node.PickTree][]int

	latencies   map[string]spec.Latencies
	latenciesAt time.Time
}

// SetPlans takes a new generation's catalog and pick trees.
func (p *Picker) SetPlans(catalog *spec.Catalog, trees map[string]*node.PickTree) {
	// The control plane has checked the costs.
	model, _ := costs.New(catalog.Functions, catalog.Services, p.costs())
	p.mu.Lock()
	defer p.mu.Unlock()
	p.catalog = catalog
	p.model = model
	p.previous = p.trees
	p.trees = maps.Clone(trees)
	p.last = map[string]map[*node.PickTree][]int{}
}

// SetLatencies takes every worker's latencies, by its label.
func (p *Picker) SetLatencies(latencies map[string]spec.Latencies) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.latencies = latencies
	p.latenciesAt = time.Now()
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

// units returns the units of a pick tree in the order that a call should try them, or nil if the tree is unknown.
func (p *Picker) units(id, function string, call costs.Call) []int {
	p.mu.Lock()
	tree := p.trees[id]
	model := p.model
	latencies := p.latencies
	var sticky spec.Sticky
	if p.catalog != nil {
		sticky = p.catalog.Functions[function].Sticky
	}
	if tree == nil {
		tree = p.previous[id]
	}
	if time.Since(p.latenciesAt) > latenciesTTL {
		latencies = nil
	}
	p.mu.Unlock()
	if tree == nil {
		return nil
	}
	arguments := model.Arguments(function, call)
	known := map[string]float64{}
	eachWorker(tree, func(worker string) {
		if _, done := known[worker]; !done {
			ms, ok := model.Cost(function, arguments, latencies[worker])
			known[worker] = ms
			if !ok {
				known[worker] = unknown
			}
		}
	})
	r := ranking{key: function, sticky: !sticky.IsZero(), costOn: func(worker string) float64 { return known[worker] }}
	if key, found := stickyKey(sticky, call); found {
		r.key = key
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.last[function] == nil {
		p.last[function] = map[*node.PickTree][]int{}
	}
	r.last = p.last[function]
	return r.rank(tree).units
}

func eachWorker(tree *node.PickTree, do func(string)) {
	for _, worker := range tree.Workers {
		do(worker)
	}
	for _, child := range tree.Children {
		eachWorker(child, do)
	}
}
