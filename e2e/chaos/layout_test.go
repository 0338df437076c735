package chaos

import (
	"slices"

	"tappet/e2e/chaos/history"
)

const (
	visitor = "b3"
	// fronted is a platform behind an invoker, and direct one that proxies call themselves.
	fronted, direct = "p1", "p2"
)

var (
	zones  = []string{"a", "b", "c"}
	planes = []history.Member{{Label: "control-a", Zone: "a"}, {Label: "control-b", Zone: "b"}}
	layout = history.Layout{
		Gateways:    []history.Member{{Label: "gateway-a", Zone: "a"}, {Label: "gateway-c", Zone: "c"}},
		Controllers: []history.Member{{Label: "ctl-a", Zone: "a"}, {Label: "ctl-b", Zone: "b"}, {Label: "ctl-c", Zone: "c"}},
		Workers: []history.Member{
			{Label: "a1", Zone: "a", Sets: []string{"all", "odd", "in-a"}, Slots: history.Ample},
			{Label: "a2", Zone: "a", Sets: []string{"all", "even", "in-a"}, Slots: history.Ample},
			{Label: "b1", Zone: "b", Sets: []string{"all", "odd", "in-b"}, Slots: history.Ample},
			{Label: "b2", Zone: "b", Sets: []string{"all", "even", "in-b"}, Slots: 2},
			{Label: "c1", Zone: "c", Sets: []string{"all", "odd", "in-c"}, Slots: history.Ample},
			{Label: "c2", Zone: "c", Sets: []string{"all", "even", "in-c"}, Slots: history.Ample},
			{Label: visitor, Zone: "b", Sets: []string{"all", "odd", "in-b"}, Slots: history.Ample, Visitor: true},
			// These are kept nearly full. The default tag never leads to them.
			{Label: "s1", Zone: "a", Sets: []string{"small"}, Slots: 1},
			{Label: "s2", Zone: "b", Sets: []string{"small"}, Slots: 2},
			{Label: "s3", Zone: "c", Sets: []string{"small"}, Slots: 2},
			{Label: fronted, Zone: "a", Slots: history.Ample},
			{Label: direct, Zone: "b", Slots: history.Ample, Visitor: true},
		},
	}
	// natives run functions themselves.
	natives = slices.Concat(inSet("all"), inSet("small"))
	// survivors are paused, cut off and drained, but never ended, so that what they leak adds up.
	survivors = []string{"control-a", "gateway-a", "ctl-a", "a1"}
)

// regulars returns the labels of those that are not visitors.
func regulars(members ...[]history.Member) (labels []string) {
	for _, m := range slices.Concat(members...) {
		if !m.Visitor {
			labels = append(labels, m.Label)
		}
	}
	return labels
}

func inSet(set string) []string {
	return regulars(slices.DeleteFunc(slices.Clone(layout.Workers), func(m history.Member) bool {
		return !slices.Contains(m.Sets, set)
	}))
}
