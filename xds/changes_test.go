package xds

import (
	"flag"
	"fmt"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"tappet/discovery"
	"tappet/internal/protocol/node"
	"tappet/internal/protocol/wire"
	"tappet/internal/scheduling/schedule"
	"tappet/internal/spec"
	"tappet/policy"
	"tappet/xds/internal/resources"
)

// dials is a small system, in which each choice is one number.
type dials [18]int

func (d dials) config(t rapid.TB) *Config {
	next := 0
	pick := func(options ...string) string {
		next++
		return options[d[next-1]%len(options)]
	}
	script, diagnostics := policy.Parse(policy.File{Name: "policy.yaml", Text: fmt.Sprintf(
		"- one: [{%s workers: [{set: s, strategy: %s}], %s %s}]\n"+
			"- two: [{workers: [{set: t}]}]\n  followup: fail\n"+
			"- own: [{workers: [b]}]\n  followup: fail\n"+
			"- default: [{workers: [{set: }]}]\n",
		pick("", "controller: c,", "controller: c, topology_tolerance: none,"),
		pick("random", "platform", "min_latency", "least_loaded"),
		pick("", "invalidate: capacity_used 50%,", "invalidate: capacity_used 60%,",
			"invalidate: max_concurrent_invocations 3,", "invalidate: max_latency 5,"),
		pick("", "affinity: [two]", `affinity: ["!two"]`),
	)})
	if diagnostics.HasErrors() {
		t.Fatal(diagnostics)
	}
	settings := spec.DefaultSettings()
	settings.Distribution = pick("shared", "min_memory", "default")
	protocol := wire.Protocol * len(pick("", "1"))
	settings.Scheduling.Wait = pick("", "on") != ""
	settings.Queue = len(pick("1", ""))
	member := func(label, zone, address string, sets ...string) discovery.Member {
		profile := spec.Profile{Label: label, Zone: zone, Sets: sets, Protocol: protocol}
		return discovery.Member{Profile: profile, Address: "127.0.0.1:" + address}
	}
	members := discovery.Topology{
		Workers: []discovery.Member{
			member("a", pick("x", "y"), pick("1", "2"), "s"),
			member("b", "x", "3", "s"),
			member("far", "x", "4", "t"),
			member("new", "x", "5", pick("t", "s")),
		},
		Controllers: []discovery.Member{member("c", "x", pick("6", "7")), member("d", "y", "8")}[:len(pick("", "c", "cd"))],
	}
	members.Workers[0].Weight, members.Workers[3].Draining = len(pick("1", "22")), pick("draining", "") != ""
	if url := pick("", "http://127.0.0.1:1", "http://127.0.0.1:2"); url != "" {
		members.Workers[1].Platform = &spec.Platform{Kind: spec.OpenFaaS, URL: url, Direct: true}
	}
	f := spec.Function{Routing: spec.Routing{Placement: schedule.Placement(pick("", "warm"))}}
	f.Sticky.Header = pick("", "x-one", "x-other")
	config, err := NewConfig(Input{
		Script: script, Functions: map[string]spec.Function{"f": f}, Settings: settings, Members: members,
	})
	if err != nil {
		t.Fatal(err)
	}
	return config
}

func TestMain(m *testing.M) {
	// The properties try the same cases on every run, unless -rapid.seed says otherwise.
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "30")
	m.Run()
}

func versions(s *resources.Snapshot) (all []string) {
	for _, r := range slices.Concat(s.Clusters, s.Listeners, s.Routes) {
		all = append(all, r.Name+" "+r.Version)
	}
	return all
}

func TestBuildingOnAnEarlierGenerationChangesNothing(t *testing.T) {
	proxies := []node.Proxy{gateway, {Role: spec.RoleController, Label: "c", Listen: "127.0.0.1:7080"}}
	rapid.Check(t, func(t *rapid.T) {
		var d dials
		copy(d[:], rapid.SliceOfN(rapid.IntRange(0, 29), len(d), len(d)).Draw(t, "dials"))
		proxy := rapid.SampledFrom(proxies).Draw(t, "proxy")
		earlier := d.config(t).build(proxy, built{})
		for i := range d {
			d[i]++
			earlier = d.config(t).build(proxy, earlier)
			if got, want := versions(earlier.snapshot), versions(d.config(t).snapshot(proxy)); !slices.Equal(got, want) {
				t.Fatalf("after turning dial %d:\n got %q\nwant %q", i, got, want)
			}
		}
	})
}

func TestAJoinRebuildsOnlyTheTagsThatUseItsSet(t *testing.T) {
	const joins = 14
	var d dials
	before := d.config(t).build(gateway, built{})
	d[joins]++
	after := d.config(t).build(gateway, before)
	same := func(tag string) bool {
		return &before.network.Gateway.Routes[tag].Choices[0] == &after.network.Gateway.Routes[tag].Choices[0]
	}
	if same("default") || same("two") {
		t.Error("a tag that has the new worker was not rebuilt")
	}
	if !same("own") {
		t.Error("a tag that lacks it was")
	}
	walk := after.network.Gateway.Routes["own"].Choices[0].Walk
	written := func(b built) any {
		return b.snapshot.Clusters[slices.IndexFunc(b.snapshot.Clusters, func(r resources.Resource) bool {
			return r.Name == walk
		})].Body
	}
	if written(before) != written(after) {
		t.Error("its cluster was written again")
	}
}

// A field that these gain must go into the key of a compiled plan too.
func TestKeysCoverEveryField(t *testing.T) {
	for value, fields := range map[any]int{&policy.Node{}: 6, &policy.Offer{}: 4, &policy.Rule{}: 4, &policy.Share{}: 2} {
		if kind := reflect.TypeOf(value).Elem(); kind.NumField() != fields {
			t.Errorf("%s has changed: see to keyOf", kind)
		}
	}
}
