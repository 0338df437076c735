package bench

import (
	"fmt"
	"os/exec"
	"testing"

	"tappet/internal/protocol/wire"
	"tappet/internal/testbed"
)

// BenchmarkHTTPServer shows what the invoker's own HTTP/2 server gains over net/http's.
// Each serves the same invoker in a process of its own, and one gateway calls both.
// The fleet joins the control plane on their behalf.
func BenchmarkHTTPServer(b *testing.B) {
	function := startHello(b)
	program := testbed.Build(b, "bench/testdata/invoker")
	f := startFleet(b)
	f.protocol = wire.Protocol
	servers := []string{"own", "net/http"}
	var script string
	for i, server := range servers {
		address := testbed.FreeAddress(b)
		serve(b, address, exec.Command(program, server, fmt.Sprint("w", i), address, function))
		f.join(i, address)
		script += fmt.Sprintf("- t%d:\n    - workers: [w%[1]d]\n"+
			"      invalidate: max_concurrent_invocations 100\n  followup: fail\n", i)
	}
	f.awaitWorkers(len(servers))
	f.control.Apply(testbed.Files{
		"tappet.yaml": fmt.Sprintf("{version: 1, functions: {f: {url: \"http://%s\"}}}", function),
		"policy.yaml": script,
	})
	gateway := f.Gateway("gateway", "")
	f.control.AwaitHealthy("gateway")

	url := callURL(gateway.Role.Address)
	own := side{url: url, headers: []string{"x-tapp-tag: t0"}}
	standard := side{url: url, headers: []string{"x-tapp-tag: t1"}}
	results := compare(b, own, standard)
	record(b, "Calls a second with the invoker's own HTTP server, gateway to function", "%s",
		results[0].rateTo(results[1]).against(atLeast(1.15)))
}
