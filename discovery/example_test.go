package discovery_test

import (
	"context"
	"fmt"

	"tappet/discovery"
)

func ExampleStatic() {
	var source discovery.Static
	source.Set(discovery.Topology{Workers: []discovery.Member{
		{Profile: discovery.Profile{Label: "edge-2", Zone: "plant"}, Address: "10.0.0.2:7000", Healthy: true},
		{Profile: discovery.Profile{Label: "edge-1", Zone: "plant"}, Address: "10.0.0.1:7000"},
	}})

	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	source.Watch(ctx, func(topology discovery.Topology) {
		for _, worker := range topology.Workers {
			fmt.Println(worker.Label, worker.Address, worker.Healthy)
		}
		stop()
	})
	// Output:
	// edge-1 10.0.0.1:7000 false
	// edge-2 10.0.0.2:7000 true
}

func ExampleTopology_Normalized() {
	found := discovery.Topology{Workers: []discovery.Member{
		{Profile: discovery.Profile{Label: "a"}, Address: "10.0.0.1:7000"},
		{Profile: discovery.Profile{Label: "a"}, Address: "10.0.0.2:7000", Healthy: true},
		{Profile: discovery.Profile{Label: "b"}, Address: "pod:7000", Healthy: true},
	}}
	topology := found.Normalized()
	for _, worker := range topology.Workers {
		fmt.Println(worker.Label, worker.Address)
	}
	for _, problem := range topology.Problems {
		fmt.Println(problem)
	}
	// Output:
	// a 10.0.0.2:7000
	// worker "a" at 10.0.0.1:7000 is left out: worker "a" at 10.0.0.2:7000 has the same label
	// worker "b" at pod:7000 is left out: the address "pod:7000" is not an IP address and port
}
