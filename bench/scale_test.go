package bench

import (
	"flag"
	"fmt"
	"runtime/debug"
	"sync"
	"testing"
	"time"

	"github.com/dustin/go-humanize"
	discoveryv3 "github.com/envoyproxy/go-control-plane/envoy/service/discovery/v3"
	"github.com/envoyproxy/go-control-plane/pkg/resource/v3"

	"tappet/internal/protocol/link"
	"tappet/internal/protocol/node"
	"tappet/internal/protocol/wire"
	"tappet/internal/spec"
	"tappet/internal/testbed"
)

var (
	simulatedProxies = flag.Int("proxies", 1000, "how many gateways the largest fleet has")
	simulatedWorkers = flag.Int("workers", 5000, "how many workers it has")
)

// audience is what the simulated gateways have been sent since it was last reset.
type audience struct {
	mu sync.Mutex
	// reached has, by type of resource, the gateways that were sent any.
	reached map[string]map[int]bool
	bytes   int
}

func (a *audience) hear(gateway int, response *discoveryv3.DeltaDiscoveryResponse) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, r := range response.Resources {
		a.bytes += len(r.Resource.Value)
		if a.reached[response.TypeUrl] == nil {
			a.reached[response.TypeUrl] = map[int]bool{}
		}
		a.reached[response.TypeUrl][gateway] = true
	}
}

func (a *audience) count(kind string) int {
	a.mu.Lock()
	defer a.mu.Unlock()
	return len(a.reached[kind])
}

// BenchmarkScale is for sizing. The simulated members share the machine with the control plane,
// so its CPU time says more than the clock.
func BenchmarkScale(b *testing.B) {
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(8 << 30))
	for _, c := range []fleetCase{
		{name: "A tenth", part: 10, sizes: true},
		{name: "All", part: 1, sizes: true, judged: "gateway"},
		{name: "Stock", part: 1, stock: true, judged: "stock Envoy"},
	} {
		b.Run(c.name, func(b *testing.B) {
			runFleet(b, c, *simulatedProxies/c.part, size{medium.tags, medium.functions, *simulatedWorkers / c.part})
		})
	}
}

type fleetCase struct {
	name string
	part int
	// stock gateways have no supervisor. sizes asks for a row for each event.
	stock, sizes bool
	// judged is what the rows with a failure's targets call a gateway, if there are such rows.
	judged string
}

func runFleet(b *testing.B, c fleetCase, gateways int, z size) {
	f, heard := startCurrentFleet(b), &audience{}
	address := func(worker int) string { return fmt.Sprintf("127.1.%d.%d:9", worker/250, 1+worker%250) }
	measure := func(what, last string, change func()) (seconds, kiB float64) {
		heard.mu.Lock()
		heard.reached, heard.bytes = map[string]map[int]bool{}, 0
		heard.mu.Unlock()
		began, cpu := time.Now(), cpuSeconds(b, f.control.Pid())
		change()
		patiently(b, what, func() bool { return last == "" || heard.count(last) == gateways })
		took, used := time.Since(began), cpuSeconds(b, f.control.Pid())-cpu
		f.awaitWorkers(z.workers)
		if last != resource.RouteType && heard.count(resource.ClusterType)+heard.count(resource.RouteType) > 0 {
			b.Fatalf("%s changed more than endpoints", what)
		}
		heard.mu.Lock()
		defer heard.mu.Unlock()
		if c.sizes {
			record(b, c.name+": "+what, "%.2f s | %.2f s | %s | %.0f MiB",
				took.Seconds(), used, humanize.IBytes(uint64(heard.bytes/gateways)), peakMiB(b, f.control.Pid()))
		}
		return took.Seconds(), float64(heard.bytes) / float64(gateways) / 1024
	}
	f.control.Apply(z.project(0))
	// This opens the connection to the admin API. A dial behind thousands of others in this process could time out.
	f.awaitWorkers(0)
	var flapping *simulatedMember
	measure("the workers join", "", func() {
		for i := range z.workers {
			flapping = f.join(i, address(i))
		}
		f.awaitWorkers(z.workers)
	})
	measure("the gateways connect", resource.RouteType, func() {
		for i := range gateways {
			listen := fmt.Sprint("127.2.0.1:", 1000+i)
			proxy := node.Proxy{Role: spec.RoleGateway, Label: fmt.Sprint("g", i), Listen: listen, Address: listen}
			if proxy.Stock = c.stock; !c.stock {
				proxy.Protocol = wire.Protocol
				supervisor := spec.Profile{Label: proxy.Label, Protocol: wire.Protocol}
				f.link(link.Report{Role: spec.RoleGateway, Profile: supervisor, Address: listen})
			}
			f.simulateProxy(proxy, func(response *discoveryv3.DeltaDiscoveryResponse) { heard.hear(i, response) })
			// A thousand whole configurations on their way at once would not fit this process.
			for heard.count(resource.RouteType) < i-20 && !b.Failed() {
				time.Sleep(time.Millisecond)
			}
		}
	})
	measure("nothing happens", "", func() { time.Sleep(10 * time.Second) })
	seconds, kiB := measure("a worker fails", resource.EndpointType, func() {
		flapping.down.Store(true)
		flapping.ReportNow()
	})
	if c.judged != "" {
		record(b, "Until every "+c.judged+" has a worker's failure", "**%.2f s** | %s", seconds, atMost(2).verdict(seconds))
		record(b, "Sent to each "+c.judged+" for that failure", "**%.0f KiB** | %s", kiB, atMost(235).verdict(kiB))
	}
	if !c.sizes {
		return
	}
	measure("a tag changes", resource.RouteType, func() { byApply(b, f, &testbed.GatewayRole{}, z).move(1) })
	measure("a worker joins", resource.RouteType, func() {
		f.join(z.workers, address(z.workers))
		z.workers++
	})
}
