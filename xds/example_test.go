package xds_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"

	"google.golang.org/grpc"

	"tappet/discovery"
	"tappet/policy"
	"tappet/xds"
)

// This compiles a script for one worker, hands it to a server, and lists the clusters that a gateway would get.
func Example() {
	script, diagnostics := policy.Parse(policy.File{Name: "policy.yaml", Text: "- default: [{workers: [{set: edge}]}]"})
	if diagnostics.HasErrors() {
		log.Fatal(diagnostics)
	}
	hello := xds.DefaultFunction()
	hello.URL = "http://127.0.0.1:9000"
	config, err := xds.NewConfig(xds.Input{
		Generation: "first",
		Version:    1,
		Script:     script,
		Functions:  map[string]xds.Function{"hello": hello},
		Settings:   xds.DefaultSettings(),
		Members: discovery.Topology{Workers: []discovery.Member{
			{Profile: discovery.Profile{Label: "edge-1", Sets: []string{"edge"}}, Address: "127.0.0.1:7000"},
		}},
	})
	if err != nil {
		log.Fatal(err)
	}

	// A real Authorize checks the peer's certificate, which it finds in the context.
	server := xds.NewServer(xds.Hooks{Authorize: func(context.Context, xds.Proxy) error { return nil }})
	server.Register(grpc.NewServer())
	server.ServeGateways(config)

	dump, err := config.Dump(xds.Proxy{Role: xds.RoleGateway, Listen: "127.0.0.1:8080"})
	if err != nil {
		log.Fatal(err)
	}
	var resources struct{ Clusters []struct{ Name string } }
	if err := json.Unmarshal(dump, &resources); err != nil {
		log.Fatal(err)
	}
	for _, cluster := range resources.Clusters {
		fmt.Println(cluster.Name)
	}
	// Output:
	// step.edge-1.4a84bb52e3ed5ce47348
	// step.edge-1.81db3b35886455033aef
	// tag.edge-1.91c3dfb7a139974e2afe
	// version.1
	// picker
	// chains
	// replan
}
