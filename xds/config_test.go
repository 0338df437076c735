package xds

import (
	"bytes"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/reflect/protopath"
	"google.golang.org/protobuf/reflect/protorange"
	"google.golang.org/protobuf/reflect/protoreflect"

	"tappet/discovery"
	"tappet/internal/project"
	"tappet/internal/protocol/node"
	"tappet/internal/spec"
	"tappet/xds/internal/model"
)

var update = flag.Bool("update", false, "rewrite the golden files")

var gateway = node.Proxy{Role: spec.RoleGateway, Listen: "127.0.0.1:8080", TLS: true, Linux: true}

func configOf(t *testing.T, example string) *Config {
	p, diagnostics := project.Load(filepath.Join("..", "examples", example))
	if p == nil {
		t.Fatal(diagnostics)
	}
	port := 9000
	members := func(profiles []spec.Profile) (all []discovery.Member) {
		for _, profile := range profiles {
			port++
			all = append(all, discovery.Member{Profile: profile, Address: fmt.Sprint("127.0.0.1:", port)})
		}
		return all
	}
	p.Settings.TagFrom = []spec.TagSource{spec.TagFromBody, spec.TagFromHeader}
	config, err := NewConfig(Input{
		Script:    p.Script,
		Functions: p.Functions,
		Settings:  p.Settings,
		Members:   discovery.Topology{Workers: members(p.Workers), Controllers: members(p.Controllers)},
	})
	if err != nil {
		t.Fatal(err)
	}
	return config
}

// outline writes a walk as the offers in it, following it through relays and controllers.
func outline(out *bytes.Buffer, network model.Network, proxy *model.Proxy, walk, indent string) {
	for _, name := range slices.Compact(slices.Clone(proxy.Walks[walk])) {
		step := proxy.Steps[name]
		for i, e := range step.Endpoints {
			lead := "or"
			if i == 0 {
				lead = map[model.Pick]string{model.AtRandom: "try", model.ByFunction: "hash"}[step.Pick]
			}
			next := network.Controllers[strings.TrimSuffix(e.Label, "?")]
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
	for _, example := range []string{"quickstart", "mqtt", "locality"} {
		config := configOf(t, example)
		config.snapshot(gateway)
		network := config.networks[""]
		var got bytes.Buffer
		for _, tag := range slices.Sorted(maps.Keys(network.Gateway.Routes)) {
			for _, choice := range network.Gateway.Routes[tag].Choices {
				fmt.Fprintf(&got, "%s, weight %d\n", tag, choice.Weight)
				outline(&got, network, network.Gateway, choice.Walk, "  ")
			}
		}
		golden := filepath.Join("testdata", example+".txt")
		if *update {
			if err := os.WriteFile(golden, got.Bytes(), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if want, _ := os.ReadFile(golden); !bytes.Equal(got.Bytes(), want) {
			t.Errorf("%s differs; -update rewrites it:\n%s", golden, &got)
		}
	}
}

func TestResourcesAreValidAndAlwaysTheSame(t *testing.T) {
	for _, proxy := range []node.Proxy{
		gateway, {Role: spec.RoleController, Label: "CloudCtl", Listen: "127.0.0.1:7080", TLS: true},
	} {
		snapshot := configOf(t, "factory").snapshot(proxy)
		for _, r := range slices.Concat(snapshot.Clusters, snapshot.Listeners, snapshot.Routes) {
			// This goes into each Any, which Envoy's own validators do not.
			err := protorange.Range(r.Body.ProtoReflect(), func(path protopath.Values) error {
				if message, ok := path.Index(-1).Value.Interface().(protoreflect.Message); ok {
					if checked, ok := message.Interface().(interface{ Validate() error }); ok {
						return checked.Validate()
					}
				}
				return nil
			})
			if err != nil {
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
