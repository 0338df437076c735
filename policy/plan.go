package policy

import (
	"iter"
	"slices"
)

// Offer is one chance for a call to run: a worker, and what must hold there.
type Offer struct {
	Worker string `json:"worker"`
	Rule   Rule   `json:"rule"`
	// Controller carries the call to the worker. It is empty when the gateway does so itself.
	Controller string `json:"controller,omitempty"`
	Share      Share  `json:"share,omitzero"`
}

// Node is a part of a plan: one offer, or a group of nodes that are tried in some order.
// A child is exhausted before the next one is tried.
type Node struct {
	Offer *Offer `json:"offer,omitempty"`

	Order    Strategy `json:"order,omitempty"`
	Children []Node   `json:"children,omitempty"`
	// Weight is this node's share of first places in a random, platform or least_loaded group. Zero means 1.
	Weight int `json:"weight,omitempty"`

	// Controller, if set, carries every offer among Children.
	Controller string `json:"controller,omitempty"`
	// StandIns replace Children while Controller is down. They are tried in any order.
	StandIns []Node `json:"stand_ins,omitempty"`
}

// Stage is what one tag contributes to a plan.
type Stage struct {
	Tag    string   `json:"tag"`
	Order  Strategy `json:"order"`
	Blocks []Node   `json:"blocks"`
}

// Plan is every offer for calls with one tag: the tag's own stage, then its followup's, if it has one.
type Plan struct {
	Stages []Stage `json:"stages"`
}

// Offers yields every offer below n, the stand-ins' included, as written.
func (n Node) Offers() iter.Seq[Offer] {
	return func(yield func(Offer) bool) { n.walk(yield) }
}

func (n Node) walk(yield func(Offer) bool) bool {
	if n.Offer != nil {
		return yield(*n.Offer)
	}
	for _, nodes := range [][]Node{n.Children, n.StandIns} {
		for _, child := range nodes {
			if !child.walk(yield) {
				return false
			}
		}
	}
	return true
}

// Flat reports whether n is a group of offers to distinct workers and nothing else.
func (n Node) Flat() bool {
	if n.Offer != nil || n.Controller != "" {
		return false
	}
	seen := make(map[string]bool, len(n.Children))
	for _, child := range n.Children {
		if child.Offer == nil || seen[child.Offer.Worker] {
			return false
		}
		seen[child.Offer.Worker] = true
	}
	return true
}

func (n Node) empty() bool { return n.Offer == nil && len(n.Children) == 0 && len(n.StandIns) == 0 }

// group orders children, leaving out the empty ones, and is no group at all around a single child.
// It keeps the slice that it is given.
func group(order Strategy, children ...Node) Node {
	kept := slices.DeleteFunc(children, Node.empty)
	switch len(kept) {
	case 0:
		return Node{}
	case 1:
		kept[0].Weight = 0
		return kept[0]
	}
	return Node{Order: order, Children: kept}
}
