package diff

import (
	"fmt"
	"slices"
	"strings"

	"tappet/internal/util/arith"
	"tappet/policy"
)

// orderOf writes the order in which a plan first gets to each kept worker while every controller is up, as in
// "a > random(b, c)". Two plans that differ only in how that is spelt give the same text.
func orderOf(plan policy.Node, kept func(worker string) bool) string {
	o := orderer{kept: kept, tried: set{}}
	return strings.Join(o.sequence(plan), " > ")
}

type orderer struct {
	kept func(string) bool
	// tried holds the workers that a call has surely been offered to, and trail lists them as they came.
	tried set
	trail []string
}

func (o *orderer) sequence(n policy.Node) (parts []string) {
	if n.Offer != nil {
		if worker := n.Offer.Worker; o.kept(worker) && !o.tried[worker] {
			o.tried[worker] = true
			o.trail = append(o.trail, worker)
			parts = []string{worker}
		}
		return parts
	}
	if n.Order != policy.BestFirst {
		return o.choice(n)
	}
	for _, child := range n.Children {
		parts = append(parts, o.sequence(child)...)
	}
	return parts
}

// choice is for a group whose children come in any order, so that none of them is tried before another.
func (o *orderer) choice(n policy.Node) []string {
	mark := len(o.trail)
	weights := map[string]int{}
	var all, only []string
	for _, child := range n.Children {
		if parts := o.sequence(child); len(parts) > 0 {
			only = parts
			weights[strings.Join(parts, " > ")] += max(child.Weight, 1)
		}
		for _, worker := range o.trail[mark:] {
			all = append(all, worker)
			o.tried[worker] = false
		}
		o.trail = o.trail[:mark]
	}
	for _, worker := range all {
		o.tried[worker] = true
		o.trail = append(o.trail, worker)
	}
	if len(weights) < 2 {
		return only
	}
	texts := keysOf(weights)
	divisor := 0
	for _, weight := range weights {
		divisor = arith.GCD(divisor, weight)
	}
	if n.Order != policy.MinLatency &&
		slices.ContainsFunc(texts, func(text string) bool { return weights[text] != divisor }) {
		for i, text := range texts {
			texts[i] = fmt.Sprintf("%s [weight %d]", text, weights[text]/divisor)
		}
	}
	return []string{fmt.Sprintf("%s(%s)", n.Order, strings.Join(texts, ", "))}
}
