// This program is built as a module of its own. It starts an invoker, registers it in the Consul named by its
// argument, discovers it there, compiles a script for it, and makes the offer that a gateway would make.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"time"

	"tappet/discovery"
	"tappet/discovery/consul"
	"tappet/invoker"
	"tappet/policy"
	"tappet/xds"
)

const scriptText = `
- default:
    - workers: [{set: edge}]
      invalidate: max_concurrent_invocations 3
`

func main() {
	ctx, stop := context.WithTimeout(context.Background(), time.Minute)
	defer stop()

	backend := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, "hello from ", r.URL.Path)
	}))
	defer backend.Close()
	hello := xds.DefaultFunction()
	hello.URL = backend.URL
	catalog := invoker.DefaultCatalog()
	catalog.Functions["hello"] = hello

	profile := discovery.Profile{Label: "edge-1", Zone: "plant", Sets: []string{"edge"}}
	inv := invoker.New(invoker.Options{Profile: profile})
	defer inv.Close()
	inv.Update(profile, catalog)
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	server := inv.NewServer(nil)
	defer server.Close()
	go func() { _ = server.Serve(listener) }()

	client := must(consul.New(consul.Options{Address: os.Args[1]}))
	go client.Register(ctx, discovery.RoleWorker, profile, listener.Addr().String())
	members := awaitWorker(ctx, client.Topology(discovery.Topology{}))
	fmt.Println("found", members.Workers[0].Label, "in", members.Workers[0].Zone)

	script, diagnostics := policy.Parse(policy.File{Name: "policy.yaml", Text: scriptText})
	if diagnostics.HasErrors() {
		log.Fatal(diagnostics)
	}
	config := must(xds.NewConfig(xds.Input{
		Script: script, Functions: catalog.Functions, Settings: xds.DefaultSettings(), Members: members,
	}))
	address, offer := firstEndpoint(must(config.Dump(xds.Proxy{Role: xds.RoleGateway, Listen: "127.0.0.1:8080"})))

	request := must(http.NewRequestWithContext(ctx, "GET", "http://"+address+invoker.FunctionPrefix+"hello/world", nil))
	request.Header.Set(invoker.OfferHeader, offer)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		log.Fatal(err)
	}
	defer response.Body.Close()
	fmt.Println(response.StatusCode, string(must(io.ReadAll(response.Body))))
}

func awaitWorker(ctx context.Context, source discovery.Source) (found discovery.Topology) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	source.Watch(ctx, func(topology discovery.Topology) {
		if len(topology.Workers) > 0 {
			found = topology.Normalized()
			stop()
		}
	})
	if len(found.Workers) == 0 {
		log.Fatal("found no worker: ", found.Problems)
	}
	return found
}

// firstEndpoint reads an endpoint's address and offer from Envoy's resources.
func firstEndpoint(dump []byte) (address, offer string) {
	var value any
	if err := json.Unmarshal(dump, &value); err != nil {
		log.Fatal(err)
	}
	endpoint := at(value, "endpoints", 0, "endpoints", 0, "lb_endpoints", 0)
	socket := at(endpoint, "endpoint", "address", "socket_address")
	address = fmt.Sprint(at(socket, "address"), ":", at(socket, "port_value"))
	return address, at(endpoint, "metadata", "filter_metadata", "tappet", "offer").(string)
}

// at follows keys and indexes into decoded JSON.
func at(value any, path ...any) any {
	for _, next := range path {
		if key, isKey := next.(string); isKey {
			value = value.(map[string]any)[key]
		} else {
			value = value.([]any)[next.(int)]
		}
	}
	return value
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
