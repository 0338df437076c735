package journal

import (
	"testing"
	"time"
)

func TestASkipOutlastsThoseThatHaveEnded(t *testing.T) {
	var j Journal
	j.BeginSkip("lasting", origin)
	for i := range 2 * keptSkips {
		at := origin.Add(time.Duration(i) * time.Second)
		j.BeginSkip("brief", at)(at.Add(time.Millisecond))
	}
	now := origin.Add(time.Hour)
	skips := j.Skips(now)
	if len(skips) != keptSkips {
		t.Fatalf("%d skips are kept", len(skips))
	}
	if want := (Skip{"lasting", origin, now}); skips[0] != want {
		t.Errorf("the first is %v, want %v", skips[0], want)
	}
	if last := skips[keptSkips-1]; last.Until.Sub(last.Since) != time.Millisecond {
		t.Errorf("the last is %v", last)
	}
}

func TestASkipCoversOnlyTheCallsOfItsTime(t *testing.T) {
	skip := Skip{Since: origin, Until: origin.Add(time.Second)}
	before, after := origin.Add(-time.Minute), origin.Add(time.Minute)
	for name, c := range map[string]struct {
		event Event
		want  bool
	}{
		"during it":                {Event{Worker: "b", Time: origin}, true},
		"before it, and running":   {Event{Worker: "b", Time: before, Took: time.Hour}, false},
		"after it":                 {Event{Worker: "b", Time: after}, false},
		"from the room, after it":  {Event{Worker: "b", Time: after, Held: time.Minute}, true},
		"in the room, and through": {Event{Time: after, Took: time.Minute}, true},
	} {
		if got := skip.Covers(c.event); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
