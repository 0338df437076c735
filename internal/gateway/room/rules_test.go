package room

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"tappet/internal/protocol/node"
	"tappet/internal/protocol/wire"
)

// shareBetweenRules gives the tags t and u one plan, whose leg "cites" takes its rule from the route.
func (f fixture) shareBetweenRules(ofT, ofU string) {
	f.SetPlan("shared", &node.RoomPlan{
		Wait: 10 * time.Second, Calls: 1, Legs: []string{"cites", "plain"}, Citing: []string{"cites"},
		Places: []node.Place{
			{Worker: "a", First: node.Hop{Leg: "cites", Address: "a"}},
			{Worker: "b", Rank: 1, First: node.Hop{Leg: "plain", Address: "b"}},
		},
	})
	f.SetIndexes([]node.RoomIndex{{
		Rooms: map[string][]string{"t": {"shared"}, "u": {"shared"}},
		Rules: map[string][]string{"t": {ofT}, "u": {ofU}},
	}})
}

func (f fixture) arriveUnder(tag, rules string) <-chan verdict {
	return f.arrive(wire.OfferHeader, "shared", wire.ChosenTagHeader, tag, wire.RulesHeader, rules)
}

func TestCallWaitsUnderItsOwnRules(t *testing.T) {
	inRoom(t, nil, func(f fixture) {
		f.shareBetweenRules("calls=1", "calls=9")
		first, second := f.arriveUnder("t", "calls=1"), f.arriveUnder("u", "calls=9")
		f.expect("a call that the other tag's queue must not crowd out", second, "")
		if want := []string{"calls=1", "calls=1", "calls=9", "calls=9"}; !slices.Equal(f.rules, want) {
			t.Errorf("the tickets carried %q, want %q", f.rules, want)
		}
		f.shareBetweenRules("calls=2", "calls=9")
		f.expect("after a change of its threshold", first, "replanned")
		f.expect("after a change of the other's", second, "")
		f.expect("one that was on its way", f.arriveUnder("t", "calls=1"), "replanned")
	})
}

func TestRulesOfAnEarlierRouteAreIgnored(t *testing.T) {
	inRoom(t, nil, func(f fixture) {
		f.expect("a call whose plan cites none", f.arrive(wire.RulesHeader, "calls=1"), "")
	})
}

func TestFullRuleDoesNotHideWorkersFromOtherRules(t *testing.T) {
	for _, c := range []struct {
		reason wire.Reason
		other  string
		want   int
	}{
		{wire.OverConcurrency, "calls=9", 0},
		{wire.OverConcurrency, "calls=1", 1},
		{wire.NoSlot, "calls=9", 1},
	} {
		inRoom(t, map[string]wire.Reason{"a": c.reason}, func(f fixture) {
			f.shareBetweenRules("calls=1", c.other)
			f.arriveUnder("t", "calls=1")
			time.Sleep(2 * skipDelay)
			synctest.Wait()
			f.workers.mu.Lock()
			defer f.workers.mu.Unlock()
			if f.skipped["cites"] != c.want || f.skipped["plain"] != 1 {
				t.Errorf("%+v: skipped %v", c, f.skipped)
			}
		})
	}
}
