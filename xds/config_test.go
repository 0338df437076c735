package xds

import (
	"bytes"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"tappet/discovery"
	"tappet/internal/project"
	"tappet/internal/protocol/node"
	"tappet/internal/spec"
	"tappet/xds/internal/model"
)

var gateway = node.Proxy{Role: spec.RoleGateway, Listen: "127.0.0.1:8080", TLS: true, Linux: true}

// inputOf loads a project, and makes up its members' addresses.
func inputOf(t *testing.T, dir string) Input { return inputSpeaking(t, dir, 0) }

// inputSpeaking gives every member the protocol.
func inputSpeaking(t *testing.T, dir string, protocol int) Input {
	p, diagnostics := project.Load(dir)
	if p == nil {
		t.Fatal(diagnostics)
	}
	port := 9000
	members := func(profiles []spec.Profile) (all []discovery.Member) {
		for _, profile := range profiles {
			port++
			profile.Protocol = protocol
			all = append(all, discovery.Member{Profile: profile, Address: fmt.Sprint("127.0.0.1:", port)})
		}
		return all
	}
	return Input{
		Script:    p.Script,
		Functions: p.Functions,
		Settings:  p.Settings,
		Members:   discovery.Topology{Workers: members(p.Workers), Controllers: members(p.Controllers)},
	}
}

func mustConfig(t *testing.T, input Input) *Config {
	t.Helper()
	config, err := NewConfig(input)
	must(t, err)
	return config
}

func configOf(t *testing.T, example string) *Config {
	input := inputOf(t, filepath.Join("..", "examples", example))
	input.Settings.TagFrom = []spec.TagSource{spec.TagFromBody, spec.TagFromHeader}
	return mustConfig(t, input)
}

// outline writes a walk as the offers in it, following it through relays and controllers.
func outline(out *bytes.Buffer, network model.Network, proxy *model.Proxy, walk, indent string) {
	for _, name := range slices.Compact(slices.Clone(proxy.Walks[walk])) {
		leg := proxy.Legs[name]
		for i, e := range leg.Endpoints {
			lead := "or"
			if i == 0 {
				lead = map[model.Pick]string{model.AtRandom: "try", model.ByFunction: "hash"}[leg.Pick]
			}
			next := network.Controllers[model.MemberLabel(e.Label)]
			if e.Address == "" {
				next = proxy
			}
			if next == nil {
				fmt.Fprintf(out, "%s%s %s\n", indent, lead, e.Offer)
				continue
			}
			fmt.Fprintf(out, "%s%s %s of %s\n", indent, lead, strings.Split(e.Offer, ".")[0], e.Label)
			outline(out, network, next, e.Offer, indent+"  ")
		}
	}
}

func TestWalks(t *testing.T) {
	goldens := map[string]string{}
	for _, example := range []string{"quickstart", "mqtt", "locality"} {
		network := configOf(t, example).build(gateway, built{}).network
		var got bytes.Buffer
		for _, tag := range slices.Sorted(maps.Keys(network.Gateway.Routes)) {
			for _, choice := range network.Gateway.Routes[tag].Choices {
				fmt.Fprintf(&got, "%s, weight %d\n", tag, choice.Weight)
				outline(&got, network, network.Gateway, choice.Walk, "  ")
			}
		}
		goldens["testdata/walks/"+example+".txt"] = got.String()
	}
	checkGoldens(t, "testdata/walks/*.txt", goldens)
}

func TestResourcesAreValidAndAlwaysTheSame(t *testing.T) {
	for _, proxy := range []node.Proxy{
		gateway, {Role: spec.RoleController, Label: "CloudCtl", Listen: "127.0.0.1:7080", TLS: true},
	} {
		snapshot := configOf(t, "factory").snapshot(proxy)
		for _, r := range allResources(snapshot) {
			if err := validate(r); err != nil {
				t.Errorf("%s: %v", r.Name, err)
			}
		}
		again := configOf(t, "factory").snapshot(proxy)
		if fmt.Sprint(again.Clusters, again.Listeners, again.Routes) != fmt.Sprint(snapshot.Clusters,
			snapshot.Listeners, snapshot.Routes) {
			t.Errorf("two control planes would give the %s different resources", proxy.Role)
		}
	}
}
