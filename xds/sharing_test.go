package xds

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"tappet/discovery"
	"tappet/internal/protocol/node"
	"tappet/internal/protocol/wire"
	"tappet/xds/internal/model"
	"tappet/xds/internal/resources"
)

var supervised = node.Proxy{Role: RoleGateway, Listen: "127.0.0.1:8080", Protocol: wire.Protocol}

func workersSpeaking(protocol, n int) (workers []discovery.Member) {
	for i := range n {
		worker := member(fmt.Sprint("w", i), fmt.Sprint("127.0.0.1:", 9000+i))
		worker.Protocol = protocol
		workers = append(workers, worker)
	}
	return workers
}

// firstRound returns the offers of a tag's first walk as their workers read them, leg by leg.
func firstRound(t *testing.T, gateway *model.Proxy, tag string) (offers []wire.Offer) {
	route := gateway.Routes[tag]
	for _, name := range slices.Compact(slices.Clone(gateway.Walks[route.Choices[0].Walk])) {
		if leg := gateway.Legs[name]; leg.Ejects && !leg.Sampled {
			for _, e := range leg.Endpoints {
				offer, err := wire.ParseOffer(e.Offer, route.Rules)
				must(t, err)
				offers = append(offers, offer)
			}
		}
	}
	return offers
}

func TestThresholdsOnlyRenameTheWalk(t *testing.T) {
	build := func(tags, first int) built {
		var script strings.Builder
		for i := range tags {
			fmt.Fprintf(&script, "- t%d: [{workers: [{set: }], invalidate: max_concurrent_invocations %d}]\n", i, first+i)
		}
		return mustConfig(t, inputWith(t, script.String(), workersSpeaking(wire.Protocol, 3)...)).build(supervised, built{})
	}
	one, many := build(1, 5), build(50, 10)
	walkOf := func(b built) string { return b.network.Gateway.Routes["t0"].Choices[0].Walk }
	names := func(b built) (all []string) {
		for _, cluster := range b.snapshot.Clusters {
			if cluster.Name != walkOf(b) {
				all = append(all, cluster.Name)
			}
		}
		return all
	}
	for _, changed := range []built{build(50, 11), build(49, 10)} {
		if walkOf(changed) == walkOf(many) {
			t.Errorf("the walk %s outlives a change to its tags", walkOf(many))
		}
	}
	if !slices.Equal(names(one), names(many)) {
		t.Errorf("50 thresholds take the clusters %q, and another one %q", names(many), names(one))
	}
	for i := range 50 {
		if got := firstRound(t, many.network.Gateway, fmt.Sprint("t", i))[0].MaxConcurrent; got != 10+i {
			t.Errorf("t%d is offered under %d", i, got)
		}
	}
}

func TestEveryWorkerGetsItsOwnRule(t *testing.T) {
	// These are more rules than a route carries.
	workers, items := workersSpeaking(wire.Protocol, 100), []string{}
	for i := range workers {
		items = append(items, fmt.Sprintf("{wrk: w%d, invalidate: max_concurrent_invocations %d}", i, i+1))
	}
	workers[1].Protocol = 0
	script := "- default: [{strategy: best_first, workers: [" + strings.Join(items, ", ") + "]}]\n"
	gateway := mustConfig(t, inputWith(t, script, workers...)).build(supervised, built{}).network.Gateway
	offers := firstRound(t, gateway, "default")
	if rules := gateway.Routes["default"].Rules; len(offers) != len(workers) || rules == "" || len(rules) > 512 {
		t.Fatalf("%d offers under the rules %q", len(offers), rules)
	}
	for i, offer := range offers {
		if offer.Worker != workers[i].Label || offer.MaxConcurrent != i+1 {
			t.Errorf("offer %d is %+v", i, offer)
		}
	}
	released := gateway.Legs[gateway.Walks[gateway.Routes["default"].Choices[0].Walk][1]].Endpoints[0]
	if released.Offer != "worker=w1&calls=2" {
		t.Errorf("the first release's invoker is sent %q", released.Offer)
	}
}

func TestALargeSetIsReachedWhole(t *testing.T) {
	workers := workersSpeaking(wire.Protocol, 700)
	for _, strategy := range []string{"platform", "random", "least_loaded"} {
		script := "- default: [{workers: [{set: , strategy: " + strategy + "}]}]\n"
		gateway := mustConfig(t, inputWith(t, script, workers...)).build(supervised, built{}).network.Gateway
		walk, reached := gateway.Walks[gateway.Routes["default"].Choices[0].Walk], map[string]bool{}
		for _, offer := range firstRound(t, gateway, "default") {
			reached[offer.Worker] = true
		}
		if len(reached) != len(workers) || len(walk) != 64+len(workers)+len([]string{"room", "replan"}) {
			t.Errorf("%s: %d attempts reach %d workers", strategy, len(walk), len(reached))
		}
		if first := gateway.Legs[walk[0]]; len(first.Endpoints) != len(workers) {
			t.Errorf("%s chooses the first worker among %d", strategy, len(first.Endpoints))
		}
	}
}

func TestAFailureInALargeSetResendsOnlyItsShard(t *testing.T) {
	config := mustConfig(t, inputWith(t, anyWorker, workersSpeaking(wire.Protocol, 700)...))
	failing := new(resources.Unhealthy).Become(map[string]bool{"127.0.0.1:9000": true})
	// Without a supervisor, nothing else would tell the whole set's leg.
	for proxy, want := range map[node.Proxy]int{supervised: 128, gateway: 128 + 700} {
		resent := 0
		for _, leg := range config.snapshot(proxy).Legs {
			if leg.Assignment(resources.Health{}).Version != leg.Assignment(resources.Health{Failing: failing}).Version {
				resent += len(leg.Endpoints)
			}
		}
		if resent != want {
			t.Errorf("protocol %d is sent %d endpoints, want %d", proxy.Protocol, resent, want)
		}
	}
}
