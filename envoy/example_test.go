package envoy_test

import (
	"encoding/json"
	"fmt"
	"log"

	"tappet/envoy"
)

// This makes the bootstrap for a gateway whose Envoy somebody else runs.
func ExampleStockBootstrap() {
	text, err := envoy.StockBootstrap(envoy.Stock{
		Proxy:         envoy.Node{Role: envoy.RoleGateway, Label: "edge-1", Listen: "127.0.0.1:8080", Stock: true},
		MaxHeap:       1 << 30,
		ControlPlanes: []string{"control.example:7070"},
	})
	if err != nil {
		log.Fatal(err)
	}
	var bootstrap struct {
		Static struct{ Clusters []struct{ Name, Type string } } `json:"static_resources"`
	}
	if err := json.Unmarshal(text, &bootstrap); err != nil {
		log.Fatal(err)
	}
	fmt.Println(bootstrap.Static.Clusters)
	// Output: [{tappet.control STRICT_DNS}]
}
