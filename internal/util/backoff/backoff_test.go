package backoff

import (
	"context"
	"testing"
	"time"
)

func TestDelaysDoubleUpToTheLongestAndDiffer(t *testing.T) {
	firsts := map[time.Duration]bool{}
	for range 20 {
		b := New(3*time.Second, 9*time.Second)
		for _, middle := range []time.Duration{3 * time.Second, 6 * time.Second, 9 * time.Second, 9 * time.Second} {
			if delay := b.NextBackOff(); (delay - middle).Abs() > middle/3+1 {
				t.Fatalf("a delay of %s, want about %s", delay, middle)
			}
		}
		b.Reset()
		first := b.NextBackOff()
		if first > 4*time.Second {
			t.Fatalf("a delay of %s after a reset", first)
		}
		firsts[first] = true
	}
	if len(firsts) == 1 {
		t.Error("there is no jitter")
	}
}

func TestWaitEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if New(time.Hour, time.Hour).Wait(ctx) {
		t.Error("it reports a wait that did not finish")
	}
}
