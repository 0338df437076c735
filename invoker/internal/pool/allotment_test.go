package pool

import (
	"testing"
	"time"

	"tappet/internal/protocol/wire"
	"tappet/internal/spec"
)

func TestFullWorkerKeepsGrantsUntilTheAllocatorFallsSilent(t *testing.T) {
	inWorld(
		t,
		functions{
			"quiet": {Process: spec.Process{Concurrency: 1, Memory: 10}},
			"busy":  {Process: spec.Process{Concurrency: 1, Memory: 10}},
		},
		func(w *world) {
			w.Allot(&spec.Allocation{Contended: true, Functions: map[string]spec.Allotment{
				"quiet": {Keep: make([]float64, 3), Cap: 3}, "busy": {Keep: make([]float64, 1), Cap: 1},
			}})
			time.Sleep(2 * startTime)
			w.mustHave("quiet", 3)
			defer w.hold("busy").Release(Succeeded)
			w.mustRefuse("busy", wire.NoInstance)
			time.Sleep(allocationTTL)
			w.call("busy")
			w.mustHave("busy", 2)
		},
	)
}

func TestTrimmedInstanceFinishesItsCall(t *testing.T) {
	inWorld(t, functions{"f": {Process: spec.Process{Concurrency: 1, Memory: 10}}}, func(w *world) {
		lease := w.hold("f")
		w.Allot(&spec.Allocation{Contended: true, Functions: map[string]spec.Allotment{"f": {Trim: true}}})
		w.mustHave("f", 0)
		before := w.started[0].stops
		lease.Release(Succeeded)
		w.mustHave("f", 0)
		if before != 0 || w.started[0].stops != 1 {
			w.t.Errorf("it was stopped %d times during its call, and %d in all", before, w.started[0].stops)
		}
	})
}
