package offline

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize/english"

	"tappet/policy"
)

var orderNames = map[policy.Strategy]string{
	policy.BestFirst:   "in order",
	policy.Random:      "in any order (random)",
	policy.Platform:    "in any order (platform: each function keeps its own)",
	policy.MinLatency:  "cheapest first (min_latency)",
	policy.LeastLoaded: "in any order (least_loaded: fewest calls first)",
}

// outliner writes plans as indented text. A fixed order is numbered, and any other has dashes.
type outliner struct {
	strings.Builder
	// now is nil unless the plans are live.
	now *liveState
}

func outline(explanations []explanation, now *liveState) string {
	o := outliner{now: now}
	for i, e := range explanations {
		if i > 0 {
			o.line(0, "")
		}
		o.line(0, "tag "+e.Tag)
		if len(e.Pinned) > 0 {
			o.line(1, "pinned functions: "+strings.Join(e.Pinned, ", "))
		}
		for _, f := range e.Sticky {
			o.line(1, f.String())
		}
		o.stage(1, e.Stages[0])
		o.line(1, "followup: "+e.Followup)
		for _, followup := range e.Stages[1:] {
			o.stage(2, followup)
		}
		for _, member := range e.LeftOut {
			o.line(1, fmt.Sprintf("left out: the %s %s, for the invariant %q", member.Role, member.Label, member.Invariant))
		}
		if e.ForbiddenBy != "" {
			o.line(1, fmt.Sprintf("a gateway in this zone refuses the tag, for the invariant %q", e.ForbiddenBy))
		}
		if e.Now != nil {
			o.line(1, "a call now goes to: "+cmp.Or(english.WordSeries(e.Now.Next, "or"), "no worker"))
		}
	}
	return o.String()
}

func (o *outliner) line(depth int, text string) {
	o.WriteString(strings.Repeat("  ", depth) + text + "\n")
}

func (o *outliner) stage(depth int, stage policy.Stage) {
	if len(stage.Blocks) > 1 {
		o.line(depth, "blocks, "+orderNames[stage.Order]+":")
		depth++
	}
	for i, block := range stage.Blocks {
		o.node(depth, fmt.Sprintf("block %d: ", i+1), block, "")
	}
}

func (o *outliner) node(depth int, marker string, n policy.Node, weight string) {
	switch {
	case n.Offer != nil:
		o.line(depth, marker+n.Offer.Worker+weight+"  "+terms(*n.Offer)+o.now.mark(*n.Offer))
	case n.Controller != "":
		o.line(depth, marker+"through controller "+n.Controller+weight+o.now.markController(n.Controller)+":")
		o.carried(depth+1, n)
	case len(n.Children) == 0:
		o.line(depth, marker+"no worker")
	default:
		o.line(depth, marker+orderNames[n.Order]+weight+":")
		o.children(depth+1, n.Order, n.Children)
	}
}

func (o *outliner) carried(depth int, n policy.Node) {
	if len(n.Children) == 0 {
		o.line(depth, "no worker")
	}
	for _, child := range n.Children {
		o.node(depth, "", child, "")
	}
	if len(n.StandIns) > 0 {
		o.line(depth, "stand-ins, only while "+n.Controller+" is down:")
		o.children(depth+1, policy.Random, n.StandIns)
	}
}

func (o *outliner) children(depth int, order policy.Strategy, nodes []policy.Node) {
	weighted := order != policy.BestFirst && order != policy.MinLatency &&
		slices.ContainsFunc(nodes, func(n policy.Node) bool { return max(n.Weight, 1) != max(nodes[0].Weight, 1) })
	for i, n := range nodes {
		marker, weight := "- ", ""
		if order == policy.BestFirst {
			marker = fmt.Sprintf("%d. ", i+1)
		}
		if weighted {
			weight = fmt.Sprintf(" (weight %d)", max(n.Weight, 1))
		}
		o.node(depth, marker, n, weight)
	}
}

// terms gives an offer's rule in the script's words, and its controller's share.
func terms(offer policy.Offer) string {
	number := func(n float64) string { return strconv.FormatFloat(n, 'f', -1, 64) }
	var conditions []string
	rule := offer.Rule
	if rule.CapacityUsed > 0 {
		conditions = append(conditions, "capacity_used "+number(rule.CapacityUsed)+"%")
	}
	if rule.MaxConcurrent > 0 {
		conditions = append(conditions, "max_concurrent_invocations "+strconv.Itoa(rule.MaxConcurrent))
	}
	if rule.MaxLatency > 0 {
		conditions = append(conditions, "max_latency "+number(rule.MaxLatency))
	}
	if len(conditions) == 0 {
		conditions = []string{"overload"}
	}
	parts := []string{"invalidate: " + strings.Join(conditions, ", ")}
	if len(rule.Affinity) > 0 {
		parts = append(parts, "affinity: "+strings.Join(rule.Affinity, ", "))
	}
	if offer.Share.OneCall {
		parts = append(parts, "share: one call at a time")
	}
	if offer.Share.MemoryParts > 1 {
		parts = append(parts, fmt.Sprintf("share: 1/%d of its memory", offer.Share.MemoryParts))
	}
	return "[" + strings.Join(parts, "; ") + "]"
}
