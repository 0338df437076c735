package consul_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/signal"
	"sync"

	"tappet/discovery"
	"tappet/discovery/consul"
)

// This registers a worker, and prints the workers at each change until it is interrupted.
// It needs a Consul agent, so "go test" only compiles it.
func Example() {
	client, err := consul.New(consul.Options{Address: "127.0.0.1:8500"})
	if err != nil {
		log.Fatal(err)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()

	var registration sync.WaitGroup
	defer registration.Wait()
	profile := discovery.Profile{Label: "edge-1", Zone: "plant", Sets: []string{"edge"}}
	registration.Go(func() { client.Register(ctx, discovery.RoleWorker, profile, "127.0.0.1:7000") })

	client.Topology(discovery.Topology{}).Watch(ctx, func(topology discovery.Topology) {
		for _, worker := range topology.Workers {
			fmt.Println(worker.Label, worker.Address, worker.Healthy)
		}
	})
}
