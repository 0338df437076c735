package bench

import (
	"bytes"
	"encoding/json"
	"fmt"
	"testing"

	"tappet/discovery"
	"tappet/internal/protocol/wire"
	"tappet/internal/spec"
	"tappet/internal/testbed"
	"tappet/policy"
	"tappet/xds"
)

// zonesScript has a tag for each way in which a block finds its controller.
const zonesScript = `- default: [{workers: [{set: }]}]
- named:
    - {controller: c0, topology_tolerance: all, workers: [{set: s0}], invalidate: max_concurrent_invocations 5}
    - workers: [{set: }]
  followup: fail
- two-sets: [{workers: [{set: s0}, {set: s1}], strategy: random}]
  followup: fail
`

// configKiB is the size of a gateway's configuration and of the largest controller's.
// Each zone has one controller and a set of ten workers.
func configKiB(b *testing.B, zones int) (gateway, controller []float64) {
	var members discovery.Topology
	member := func(label string, zone, host int) discovery.Member {
		return discovery.Member{
			Profile: spec.Profile{Label: label, Zone: fmt.Sprint("z", zone), Protocol: wire.Protocol},
			Address: fmt.Sprintf("127.1.%d.%d:9000", zone, host),
		}
	}
	for zone := range zones {
		members.Controllers = append(members.Controllers, member(fmt.Sprint("c", zone), zone, 100))
		for i := range 10 {
			worker := member(fmt.Sprint("w", zone, "-", i), zone, i+1)
			worker.Sets = []string{fmt.Sprint("s", zone)}
			members.Workers = append(members.Workers, worker)
		}
	}
	script, diagnostics := policy.Parse(policy.File{Name: "policy.yaml", Text: zonesScript})
	if diagnostics.HasErrors() {
		b.Fatal(diagnostics)
	}
	config, err := xds.NewConfig(xds.Input{
		Script: script, Members: members, Settings: xds.DefaultSettings(),
		Functions: map[string]xds.Function{"f": xds.DefaultFunction()},
	})
	testbed.Must(b, err)
	sizeOf := func(role spec.Role, label string) float64 {
		dump, err := config.Dump(
			xds.Proxy{Role: role, Label: label, Zone: "z0", Listen: "127.0.0.1:8080", Protocol: wire.Protocol})
		testbed.Must(b, err)
		// Listeners are the same at any size, and would hide the growth.
		var parts map[string]json.RawMessage
		testbed.Must(b, json.Unmarshal(dump, &parts))
		var compact bytes.Buffer
		for _, part := range []string{"clusters", "endpoints", "routes"} {
			testbed.Must(b, json.Compact(&compact, parts[part]))
		}
		return float64(compact.Len()) / 1024
	}
	largest := 0.0
	for _, c := range members.Controllers {
		largest = max(largest, sizeOf(spec.RoleController, c.Label))
	}
	return []float64{sizeOf(spec.RoleGateway, "")}, []float64{largest}
}

func BenchmarkZones(b *testing.B) {
	gatewayAt10, controllerAt10 := configKiB(b, 10)
	gatewayAt20, controllerAt20 := configKiB(b, 20)
	// Linear growth gives 2, and quadratic 4.
	linear := atMost(2.2)
	record(b, "A gateway's configuration with 20 zones and controllers", "%s",
		ratio{gatewayAt20, gatewayAt10, "KiB"}.against(linear))
	record(b, "The largest controller's", "%s", ratio{controllerAt20, controllerAt10, "KiB"}.against(linear))
}
