// Package proof judges cases and invariants against the plans that the xDS server is given.
//
// A verdict rests on two facts about plans. A worker's offers do not depend on the other workers, so a few workers can
// stand for all that are alike. And any offer is reached once the other workers are full and the other controllers are
// down, so what a plan lists is what can happen. Only affinity escapes that, and there the verdict may be Unknown.
//
// A System is not safe for concurrent use.
package proof

import (
	"iter"
	"slices"

	"tappet/discovery"
	"tappet/internal/spec"
	"tappet/internal/spec/topologies"
	"tappet/policy"
)

// Site is the topology that a release is judged on.
// Members that are down or draining may return, so only "survives" does without them.
type Site = discovery.Topology

// System is a release on a site.
type System struct {
	spec.Content
	Site
	Parsed   *policy.Script
	Topology policy.Topology
	// Unenforced is what Enforcing was given.
	Unenforced []string

	// fences is nil if Parsed is the script as written. written is asWritten's cache.
	fences               *Fences
	written              *System
	workers, controllers map[string]*discovery.Member
	chains               []string
	classes              *classes
	// budget is how many more offers may be visited in search of smaller scenarios.
	budget int
}

// New takes content together with its parsed script.
func New(content spec.Content, script *policy.Script, site Site) *System {
	s := &System{Content: content, Site: site, Parsed: script, budget: systemBudget}
	s.Topology = topologies.ForScript(topologies.Restored(site), content.Settings)
	s.indexMembers()
	for name, f := range content.Functions {
		if len(f.Chain)+len(f.FollowUps()) > 0 {
			s.chains = append(s.chains, name)
		}
	}
	slices.Sort(s.chains)
	return s
}

func (s *System) indexMembers() {
	s.workers = map[string]*discovery.Member{}
	s.controllers = map[string]*discovery.Member{}
	for i, w := range s.Workers {
		s.workers[w.Label] = &s.Workers[i]
	}
	for i, c := range s.Controllers {
		s.controllers[c.Label] = &s.Controllers[i]
	}
}

// Changed returns the system that other content would make of the same members, once it is stored.
func (s *System) Changed(content spec.Content, script *policy.Script) *System {
	next := New(content, script, topologies.ReplaceDirect(s.Site, content.Settings, s.Settings))
	return next.Enforcing(next.NotHeld(s))
}

// Stored is New for content that has been applied. If its script cannot be read, it is what could be.
func Stored(content spec.Content, unenforced []string, site Site) *System {
	script, _ := policy.Parse(content.Script...)
	return New(content, script, topologies.ReplaceDirect(site, content.Settings, content.Settings)).Enforcing(unenforced)
}

// intact returns the system with every member back.
func (s *System) intact() *System {
	whole := New(s.Content, s.Parsed, topologies.Restored(s.Site))
	whole.fences = s.fences
	whole.Unenforced = s.Unenforced
	return whole
}

// draining returns the topology as it is planned once these members are drained or gone.
func (s *System) draining(workers, controllers []string) *policy.Topology {
	topology := policy.Topology{Workers: s.Topology.Workers, Controllers: slices.Clone(s.Topology.Controllers)}
	if len(workers) > 0 {
		drained := setOf(workers)
		topology.Workers = slices.DeleteFunc(slices.Clone(topology.Workers), func(w policy.Worker) bool {
			return drained[w.Label]
		})
	}
	for i, c := range topology.Controllers {
		topology.Controllers[i].Down = slices.Contains(controllers, c.Label)
	}
	return &topology
}

func setOf(labels []string) map[string]bool {
	set := make(map[string]bool, len(labels))
	for _, label := range labels {
		set[label] = true
	}
	return set
}

// offersOf yields every offer of a plan, the stand-ins' included.
func offersOf(plan policy.Plan) iter.Seq[policy.Offer] { return Tree(plan).Offers() }

// Tree returns a plan as one node.
func Tree(plan policy.Plan) policy.Node {
	root := policy.Node{Order: policy.BestFirst}
	for _, stage := range plan.Stages {
		root.Children = append(root.Children, policy.Node{Order: stage.Order, Children: stage.Blocks})
	}
	return root
}

func firstOffer(plan policy.Plan, wanted func(policy.Offer) bool) (policy.Offer, bool) {
	for offer := range offersOf(plan) {
		if wanted(offer) {
			return offer, true
		}
	}
	return policy.Offer{}, false
}
