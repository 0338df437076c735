package xds

import (
	"fmt"
	"slices"
	"testing"

	"tappet/discovery"
	"tappet/internal/spec"
	"tappet/xds/internal/model"
)

var byDevice = spec.Sticky{Header: "x-device"}

func someWorkers(labels ...string) (workers []discovery.Member) {
	for _, label := range labels {
		workers = append(workers, member(label, fmt.Sprint("127.0.0.1:", 9000+int(label[0]))))
	}
	return workers
}

func withSticky(input Input, change func(*Function)) Input {
	f := DefaultFunction()
	f.Sticky = byDevice
	change(&f)
	input.Functions["state"] = f
	return input
}

func TestAStickyFunctionChangesNoOtherCluster(t *testing.T) {
	const script = "- default: [{workers: [a, b]}, {workers: [set: , c], strategy: platform}]\n"
	input := inputWith(t, script, someWorkers("a", "b", "c")...)
	before := mustConfig(t, input).snapshot(gateway).Clusters
	after := mustConfig(t, withSticky(input, func(*Function) {})).snapshot(gateway).Clusters
	versions := map[string]string{}
	for _, cluster := range after {
		versions[cluster.Name] = cluster.Version
	}
	for _, cluster := range before {
		if versions[cluster.Name] != cluster.Version {
			t.Errorf("%s has changed", cluster.Name)
		}
	}
	if len(after) <= len(before) {
		t.Error("the sticky function has no clusters of its own")
	}
}

func TestStickyReplacesWarmPlacementButNotAnSLO(t *testing.T) {
	step := Function{Runtime: spec.Runtime{Command: []string{"step"}}}
	sticky := step
	sticky.Sticky = byDevice
	allocated := sticky
	allocated.SLO = &spec.SLO{}
	chain := Function{Runtime: spec.Runtime{Chain: [][]string{{"step"}, {"sticky"}, {"allocated"}}}}
	functions := map[string]Function{"step": step, "sticky": sticky, "allocated": allocated, "chain": chain}
	got := model.Preferences(functions, DefaultSettings())
	for name, want := range map[string]model.Preference{
		"step":      {Affinity: model.PreferWarm},
		"sticky":    {Sticky: byDevice},
		"allocated": {Affinity: model.PreferAllocated, Sticky: byDevice},
		"chain":     {},
	} {
		if got[name] != want {
			t.Errorf("%s: got %+v, want %+v", name, got[name], want)
		}
	}
}

// leaders returns the first worker for each remainder of a key's hash, where each listed worker has a walk of its own.
func leaders(t *testing.T, workers []discovery.Member) (labels []string) {
	input := inputWith(t, "- default: [{workers: [a, b, c, d]}]\n", workers...)
	input.Members.Controllers = []discovery.Member{member("ctl", "127.0.0.1:7000")}
	network := mustConfig(t, withSticky(input, func(*Function) {})).build(gateway, built{}).network
	variant := model.Variant{Preference: model.Preference{Sticky: byDevice}, Tag: "default"}
	firstOf := func(proxy *model.Proxy, walk string) model.Endpoint {
		return proxy.Legs[proxy.Walks[walk][0]].Endpoints[0]
	}
	for _, choice := range network.Gateway.Variants[variant].Choices {
		worker := firstOf(network.Controllers["ctl"], firstOf(network.Gateway, choice.Walk).Offer)
		labels = append(labels, slices.Repeat([]string{worker.Label}, choice.Weight)...)
	}
	return labels
}

func TestAListedWorkerThatJoinsMovesFewKeys(t *testing.T) {
	for _, test := range []struct {
		weights []int
		// mostStrays is the percentage of keys that may move between the others.
		mostStrays int
	}{{[]int{1, 1, 1, 1}, 0}, {[]int{5, 5, 5, 5}, 0}, {[]int{3, 1, 2, 3}, 20}} {
		workers := someWorkers("a", "b", "c", "d")
		total := 0
		for i, weight := range test.weights {
			workers[i].Weight = weight
			total += weight
		}
		before, after := leaders(t, workers[1:]), leaders(t, workers)
		if len(before) != len(after) {
			t.Fatalf("%v: the total weight went from %d to %d", test.weights, len(before), len(after))
		}
		taken, strays := 0, 0
		for i := range after {
			if after[i] == "a" {
				taken++
			} else if after[i] != before[i] {
				strays++
			}
		}
		if want := len(after) * test.weights[0] / total; taken < want-10 || taken > want+10 ||
			100*strays > test.mostStrays*len(after) {
			t.Errorf("%v: of %d remainders a has %d, want %d, and %d strayed", test.weights, len(after), taken, want, strays)
		}
	}
}

func TestALegByLoadIsFollowedByOneThatReachesEveryMember(t *testing.T) {
	input := inputWith(t, "- default: [{workers: [a, b, c, d, e], strategy: least_loaded}]\n",
		someWorkers("a", "b", "c", "d", "e")...)
	input.Members.Controllers = []discovery.Member{member("c1", "127.0.0.1:7001"), member("c2", "127.0.0.1:7002")}
	input.Settings.Wait = 0
	network := mustConfig(t, input).build(gateway, built{}).network
	picks := func(proxy *model.Proxy, walk string) (all []model.Pick) {
		for _, leg := range proxy.Walks[walk] {
			all = append(all, proxy.Legs[leg].Pick)
		}
		return all
	}
	walk := network.Gateway.Routes["default"].Choices[0].Walk
	if got := fmt.Sprint(picks(network.Gateway, walk)); got != "[load random random random random]" {
		t.Errorf("both rounds among two controllers: %s", got)
	}
	relayed := network.Gateway.Legs[network.Gateway.Walks[walk][0]].Endpoints[0].Offer
	got := fmt.Sprint(picks(network.Controllers["c1"], relayed))
	if got != "[load load load random random random random random]" {
		t.Errorf("the first round among five workers: %s", got)
	}
}
