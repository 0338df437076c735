package e2e

import (
	"net/http"
	"testing"

	"tappet/internal/protocol/wire"
	"tappet/internal/testbed"
)

func TestPassOverLoosensOnlyTheOrder(t *testing.T) {
	s, witness := upWithWitness(t, `{version: 1, pass_over: true, wait: 0s,
workers: {first: {slots: 1, memory: 1MiB}, second: {}}, functions: {f: {url: %[1]q}, large: {url: %[1]q, memory: 1GiB}}}`,
		only("first", "first")+"- default: [{workers: [first, second], strategy: best_first}]\n")
	witness.Handle("/broken", failWith(http.StatusInternalServerError))

	// Neither a function's own errors nor a refusal of one function sets a worker aside.
	for range 10 {
		for _, target := range []string{"f/broken", "f/broken", "f/broken", "large", "large", "large"} {
			s.Do(call{Target: target})
		}
		s.MustRunOn("f", "", "first")
	}
	if s.Metric("tappet_refusals_total", `function="large"`, `worker="first"`) != 30 {
		t.Fatal("the first worker did not see, and refuse, every call of the large function")
	}

	held := witness.Hold(s.Gateway, "f", "first")
	calls := 0
	testbed.Await(t, "the full worker to be spared an offer", func() bool {
		for range 20 {
			s.MustRunOn("f", "", "second")
			calls++
		}
		return s.Metric("tappet_refusals_total", `function="f"`, `worker="first"`) < float64(calls)
	})

	// A worker that is set aside still gets a call that nobody else may take, the moment that it has room.
	for range 10 {
		for range 3 {
			s.MustFailWith(call{Target: "f", Tag: "first"}, wire.NoWorker)
		}
		witness.Release()
		<-held
		s.MustRunOn("f", "first", "first")
		held = witness.Hold(s.Gateway, "f", "first")
	}
}
