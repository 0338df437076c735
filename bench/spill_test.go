package bench

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"
	"time"

	"tappet/internal/spec"
	"tappet/internal/testbed"
)

// BenchmarkLargeCallThatSpills has one link between the gateway and all its workers.
func BenchmarkLargeCallThatSpills(b *testing.B) {
	const fullWorkers, size, bitsPerSecond, mostTurns = 10, 8 << 20, 20e6, 5
	witness := testbed.NewWitness(b)
	cluster := testbed.NewCluster(b)
	control := cluster.Control("control")
	link := testbed.NewLink(b, bitsPerSecond, 0)
	cluster.WorkerBehind(link, spec.Profile{Label: "free"})
	var full []string
	var relays []*testbed.Relay
	for i := range fullWorkers {
		full = append(full, fmt.Sprint("full", i))
		relays = append(relays, cluster.WorkerBehind(link, spec.Profile{Label: full[i], Slots: 1}))
	}
	gateway := cluster.Gateway("gateway", "")
	control.AwaitHealthy(append(full, "free")...)
	control.Apply(testbed.Files{
		"tappet.yaml": fmt.Sprintf("{version: 1, functions: {f: {url: %q, timeout: 30m}}}", witness.URL),
		"policy.yaml": fmt.Sprintf("- spills:\n    - workers: [%s]\n    - workers: [free]\n  followup: fail\n"+
			"- straight:\n    - workers: [free]\n  followup: fail\n", strings.Join(full, ", ")),
	})
	control.AwaitHealthy(append(full, "free", "gateway")...)
	for range fullWorkers {
		// These calls outlast testbed.Patience if the spills are slow.
		go gateway.Send(gateway.Request(b.Context(), testbed.Call{Target: "f?hold", Tag: "spills"}))
	}
	for _, label := range full {
		testbed.Await(b, label+" to be full", func() bool {
			running, _ := witness.Running(label)
			return running == 1
		})
	}
	defer witness.Release()

	body := make([]byte, size)
	digest := fmt.Sprintf("%x", sha256.Sum256(body))
	milliseconds := func(tag string) float64 {
		began := time.Now()
		reply := gateway.Do(testbed.Call{Target: "f", Tag: tag, Body: body})
		if reply.Worker != "free" || reply.Body != digest {
			b.Fatal(reply)
		}
		return 1000 * time.Since(began).Seconds()
	}
	// A small call opens the connections.
	gateway.MustRunOn("f", "spills", "free")
	times := ratio{unit: "ms"}
	for range min(*turns, mostTurns) {
		for _, relay := range relays {
			relay.Delivered.Store(0)
		}
		times.ours = append(times.ours, milliseconds("spills"))
		for i, relay := range relays {
			// Pings come to far less.
			if relay.Delivered.Load() < 8<<10 {
				b.Fatalf("the call was not offered to %s", full[i])
			}
		}
		times.theirs = append(times.theirs, milliseconds("straight"))
	}
	record(b, "An 8 MiB call that spills past ten full workers", "%s", times.against(atMost(1.5)))
}
