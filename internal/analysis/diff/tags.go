package diff

import (
	"reflect"
	"slices"

	"tappet/internal/analysis/proof"
	"tappet/internal/util/sorting"
	"tappet/policy"
)

// TagChange is how the offers of one tag differ, those of its followup and of stand-ins included.
type TagChange struct {
	Tag    string `json:"tag"`
	Kind   string `json:"change"`
	Gained Reach  `json:"gained"`
	Lost   Reach  `json:"lost"`
	// Order is that of the workers which it keeps, before and after, if it differs.
	Order []string `json:"order,omitempty"`
	// Terms and Ways list the kept workers whose conditions or shares differ, and whose controllers do.
	Terms []string `json:"terms,omitempty"`
	Ways  []string `json:"ways,omitempty"`
}

// Reach is where calls get to. Zones are those of both workers and controllers.
type Reach struct {
	Workers     []string `json:"workers,omitempty"`
	Controllers []string `json:"controllers,omitempty"`
	Zones       []string `json:"zones,omitempty"`
}

func (r Reach) empty() bool { return len(r.Workers)+len(r.Controllers)+len(r.Zones) == 0 }

func tagChanges(before, after *proof.System, gatewayZone string) []TagChange {
	list := []TagChange{}
	reachedBefore, reachedAfter := reacher(before), reacher(after)
	sameMembers := reflect.DeepEqual(before.Topology, after.Topology)
	for _, tag := range sorting.Distinct(slices.Concat(after.Parsed.Tags(), before.Parsed.Tags())) {
		was, is := planOf(before, tag, gatewayZone), planOf(after, tag, gatewayZone)
		if sameMembers && before.Parsed.HasTag(tag) == after.Parsed.HasTag(tag) && equal(was, is) {
			continue
		}
		old := reachedBefore(was)
		next := reachedAfter(is)
		c := TagChange{Tag: tag, Kind: changed, Gained: next.without(old), Lost: old.without(next)}
		kept := func(worker string) bool { return old.workers[worker] && next.workers[worker] }
		if order := []string{orderOf(was, kept), orderOf(is, kept)}; order[0] != order[1] {
			c.Order = order
		}
		c.Terms = differing(old.terms, next.terms, kept, func(t terms) string { return t.worker })
		c.Ways = differing(old.ways, next.ways, kept, func(w way) string { return w.worker })
		switch {
		case !before.Parsed.HasTag(tag):
			c.Kind = added
		case !after.Parsed.HasTag(tag):
			c.Kind = removed
		case c.Gained.empty() && c.Lost.empty() && len(c.Order)+len(c.Terms)+len(c.Ways) == 0:
			continue
		}
		list = append(list, c)
	}
	return list
}

// planOf follows a tag that the script lacks to the default tag, if the settings say so.
func planOf(s *proof.System, tag, gatewayZone string) policy.Node {
	if !s.Parsed.HasTag(tag) && s.Settings.UnknownTagIsDefault {
		tag = policy.DefaultTag
	}
	return proof.Tree(s.Parsed.Plan(tag, &s.Topology, gatewayZone))
}

func equal(a, b policy.Node) bool {
	if a.Offer != nil && b.Offer != nil {
		return a.Weight == b.Weight && a.Offer.Controller == b.Offer.Controller && termsOf(a.Offer) == termsOf(b.Offer)
	}
	return a.Offer == b.Offer && a.Order == b.Order && a.Weight == b.Weight && a.Controller == b.Controller &&
		slices.EqualFunc(a.Children, b.Children, equal) && slices.EqualFunc(a.StandIns, b.StandIns, equal)
}
