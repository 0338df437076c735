package web

import (
	"fmt"
	"io"
	"testing"

	"tappet/internal/spec"
	"tappet/internal/testbed"
)

func TestFullWorkersGetOnlyTheStartOfALargeBody(t *testing.T) {
	t.Parallel()
	// The allowance is the invoker's first window, and a little for headers, frames and pings.
	const size, allowed = 4 << 20, (256 + 16) << 10
	w, last := testbed.NewWitness(t), testbed.NewWitness(t)
	cluster := testbed.NewCluster(t)
	control := cluster.Control("control")
	link := testbed.NewLink(t, 0, 0)
	relays := map[string]*testbed.Relay{}
	for label, slots := range map[string]int{"full": 1, "limited": 2, "last": 1} {
		relays[label] = cluster.WorkerBehind(link, spec.Profile{Label: label, Slots: slots})
	}
	cluster.Controller("c", "")
	gateway := cluster.Gateway("gateway", "")
	control.AwaitHealthy("full", "limited", "last", "c")
	const block = "workers: [full, {wrk: limited, invalidate: max_concurrent_invocations 1}, last], strategy: best_first"
	p := project(w, fmt.Sprintf(`wait: 1m
functions: {f: {url: URL}, stream: {url: URL, max_upload: 1GiB}, last: {url: %q}}`, last.URL))
	p["policy.yaml"] = fmt.Sprintf("- default: [{%s}]\n- relayed: [{controller: c, %[1]s}]\n", block)
	control.Apply(p)
	control.AwaitHealthy("full", "limited", "last", "c", "gateway")
	w.Hold(gateway.Gateway, "f", "")
	w.Hold(gateway.Gateway, "f", "")
	defer w.Release()

	want := digestOf(noise(size))
	send := func(function, tag string, length int64) testbed.Reply {
		r := gateway.Request(t.Context(), call{Target: function, Tag: tag})
		r.Body = io.NopCloser(noise(size))
		r.GetBody = nil
		r.ContentLength = length
		return gateway.Send(r)
	}
	for _, c := range []struct {
		function, tag string
		length        int64
	}{{"f", "", size}, {"f", "", -1}, {"f", "relayed", size}, {"stream", "", size}} {
		for _, relay := range relays {
			relay.Delivered.Store(0)
		}
		if reply := send(c.function, c.tag, c.length); reply.Worker != "last" || reply.Body != want {
			t.Fatalf("%+v: %s", c, reply)
		}
		for _, label := range []string{"full", "limited"} {
			if got := relays[label].Delivered.Load(); got == 0 || got > allowed {
				t.Errorf("%+v: %s got %d bytes, want some and at most %d", c, label, got, allowed)
			}
		}
	}

	t.Log("A call that every worker refuses on its headers waits, and then arrives whole.")
	last.Hold(gateway.Gateway, "last", "")
	waited := make(chan testbed.Reply, 1)
	go func() { waited <- send("f", "", size) }()
	testbed.Await(t, "the call to wait", func() bool { return control.Member("gateway").Waiting > 0 })
	last.Release()
	if reply := <-waited; reply.Worker != "last" || reply.Body != want {
		t.Error(reply)
	}
}
