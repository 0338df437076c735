package e2e

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"tappet/internal/protocol/wire"
	"tappet/internal/spec"
	"tappet/internal/testbed"
	"tappet/internal/testbed/consultest"
)

// twoZones has Consul and the cloud in the test's own network, and a whole site on a host at the end of a link.
type twoZones struct {
	link                      *testbed.Host
	control                   *testbed.ControlRole
	cloudGateway, edgeGateway *testbed.GatewayRole
	edge                      []*testbed.Role
	project                   files
}

var twoZonesMembers = []string{"cloud-gateway", "edge-gateway", "cloud-ctl", "edge-ctl", "cloud-1", "edge-1"}

// startTwoZones returns nil in the run that only starts the isolated one.
func startTwoZones(t *testing.T, delay time.Duration) *twoZones {
	function := testbed.Build(t, "e2e/testdata/function")
	consultest.Binary(t)
	network := testbed.Isolate(t)
	if network == nil {
		return nil
	}
	z := &twoZones{link: network.Host()}
	z.link.SetDelay(delay)
	cloud := testbed.NewCluster(t, "--consul", consultest.Start(t, consultest.Host(network.Hub)).Address).Secured()
	edge := cloud.On(z.link)
	z.control = cloud.Control("cloud-control", "--listen", network.Hub+":7071")
	cloud.Controller("cloud-ctl", "cloud", "--listen", network.Hub+":7080")
	cloud.Worker(spec.Profile{Label: "cloud-1", Zone: "cloud"}, "--listen", network.Hub+":7081")
	z.cloudGateway, z.edgeGateway = cloud.Gateway("cloud-gateway", "cloud"), edge.Gateway("edge-gateway", "edge")
	z.edgeGateway.Transport.DialContext = z.link.Dial
	z.edge = []*testbed.Role{
		edge.Control("edge-control").Role,
		z.edgeGateway.Role,
		edge.Controller("edge-ctl", "edge"),
		edge.Worker(spec.Profile{Label: "edge-1", Zone: "edge"}),
	}
	z.control.AwaitHealthy(twoZonesMembers...)
	z.project = files{
		"tappet.yaml": fmt.Sprintf("{version: 1, functions: {f: {command: [%q]}}}", function),
		"policy.yaml": "- default: [{workers: [edge-1, cloud-1], strategy: best_first}]\n" + only("edge", "edge-1"),
	}
	z.control.Apply(z.project)
	z.cloudGateway.MustRunOn("f", "", "edge-1")
	return z
}

func TestZoneIsCutOff(t *testing.T) {
	t.Parallel()
	z := startTwoZones(t, 0)
	if z == nil {
		return
	}
	local := z.edgeGateway.StartLoad(call{Target: "f?sleep=5ms", Tag: "edge"})
	const callers = 4
	remote := z.cloudGateway.StartLoad(slices.Repeat([]call{{Target: "f?sleep=5ms"}}, callers)...)
	remote.AwaitMore(50)
	z.link.SetCut(true)
	cut := time.Now()
	testbed.Await(t, "calls to go to the cloud", func() bool {
		return z.cloudGateway.Do(call{Target: "f"}).Worker == "cloud-1"
	})
	t.Logf("the first new call ran in the cloud %s after the cut", time.Since(cut).Round(100*time.Millisecond))
	testbed.Await(t, "the zone to be given up", func() bool {
		return !z.control.Member("edge-1").Healthy && !z.control.Member("edge-ctl").Healthy
	})
	t.Logf("the zone was given up %s after the cut", time.Since(cut).Round(100*time.Millisecond))
	remote.AwaitMore(50)
	z.cloudGateway.MustFailWith(call{Target: "f", Tag: "edge"}, wire.NoWorker)
	// A call that went out on an open connection may have run, and so cannot go elsewhere.
	lost := slices.DeleteFunc(remote.Stop(), testbed.Reply.OK)
	t.Logf("%d calls were lost", len(lost))
	if len(lost) > callers+2 ||
		slices.ContainsFunc(lost, func(r testbed.Reply) bool { return r.Code != wire.ConnectionLost.Code }) {
		t.Errorf("lost: %s", lost)
	}
	testbed.MustAllSucceed(t, local.Stop())

	for _, role := range z.edge {
		role.Kill()
	}
	for _, role := range slices.Backward(z.edge) {
		role.Restart()
	}
	restarted := time.Now()
	testbed.Await(t, "the site to serve its own calls", func() bool {
		return z.edgeGateway.Do(call{Target: "f", Tag: "edge"}).OK()
	})
	t.Logf("restarted whole, the site served a call after %s", time.Since(restarted).Round(100*time.Millisecond))
	local = z.edgeGateway.StartLoad(call{Target: "f?sleep=5ms", Tag: "edge"})

	z.project["policy.yaml"] += only("new", "edge-1")
	z.control.Apply(z.project)
	z.link.SetCut(false)
	mended := time.Now()
	testbed.Await(t, "the zone to be used again", func() bool {
		return z.cloudGateway.MustCall("f", "").Worker == "edge-1"
	})
	t.Logf("the zone was used again %s after its return", time.Since(mended).Round(100*time.Millisecond))
	testbed.Await(t, "the change to reach the site", func() bool {
		return z.edgeGateway.Do(call{Target: "f", Tag: "new"}).OK()
	})
	t.Logf("it had the change that it missed after %s", time.Since(mended).Round(100*time.Millisecond))
	testbed.MustAllSucceed(t, local.Stop())
}

func TestSlowLinkStaysHealthy(t *testing.T) {
	t.Parallel()
	z := startTwoZones(t, 150*time.Millisecond)
	if z == nil {
		return
	}
	// This outlasts every check's and every stream's patience twice over.
	for began := time.Now(); time.Since(began) < 20*time.Second; {
		replies := z.cloudGateway.Burst(5, call{Target: "f"})
		if slices.ContainsFunc(replies, func(r testbed.Reply) bool { return !r.OK() || r.Worker != "edge-1" }) {
			t.Fatal(replies)
		}
		for _, m := range z.control.Status().Members() {
			if !m.Healthy || !m.Connected {
				t.Fatalf("%+v", m)
			}
		}
	}
}
