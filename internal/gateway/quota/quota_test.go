package quota

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestACallerHasItsLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var counter Counter
		one, namesake := caller{key: "a"}, caller{subject: "a"}
		for i, want := range []bool{true, true, false} {
			if counter.enter(t.Context(), one, 2) != want {
				t.Fatalf("call %d: want %t", i, want)
			}
		}
		if !counter.enter(t.Context(), namesake, 2) {
			t.Error("a token's subject counts as the key of that name")
		}
		time.AfterFunc(grace/2, func() { counter.leave(one) })
		if !counter.enter(t.Context(), one, 2) {
			t.Error("a call is refused although the last one had ended")
		}
		for _, who := range []caller{one, one, namesake} {
			counter.leave(who)
		}
		if len(counter.counts) > 0 {
			t.Errorf("callers with no calls are kept: %v", counter.counts)
		}
	})
}
