package chaos

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"tappet/internal/spec"
	"tappet/internal/testbed"
)

// With no control plane to take it out of the plans, a member stops while calls are still on their way to it.
// A slow link makes it certain that some meet a connection that it is closing.
func TestStopLosesNoCallOnItsWay(t *testing.T) {
	function := testbed.Build(t, "e2e/testdata/function")
	network := testbed.Isolate(t)
	if network == nil {
		return
	}
	for _, victim := range []string{"far", "far-ctl"} {
		t.Run(victim, func(t *testing.T) {
			link, near := network.Host(), testbed.NewCluster(t, "--insecure")
			control := near.Control("control", "--listen", network.Hub+":7071")
			near.Args = []string{"--insecure", "--control", network.Hub + ":7071"}
			hosts := map[string]*testbed.Cluster{
				"far": near.On(network.Host()), "far-ctl": near.On(network.Host()), victim: near.On(link),
			}
			gateway := near.Gateway("gateway", "")
			roles := map[string]*testbed.Role{
				"far": hosts["far"].Worker(spec.Profile{Label: "far"}), "far-ctl": hosts["far-ctl"].Controller("far-ctl", ""),
			}
			near.Controller("near-ctl", "")
			near.Worker(spec.Profile{Label: "near"})
			control.AwaitHealthy("gateway", "far", "far-ctl", "near", "near-ctl")
			control.Apply(testbed.Files{
				"tappet.yaml": fmt.Sprintf("{version: 1, functions: {f: {command: [%q]}}}", function),
				"policy.yaml": "- default: [{controller: far-ctl, topology_tolerance: none, workers: [far]}, {controller: near-ctl, workers: [near]}]",
			})
			link.SetDelay(150 * time.Millisecond)
			// These leave more idle connections than the load uses.
			testbed.MustAllSucceed(t, gateway.Burst(40, testbed.Call{Target: "f?sleep=200ms"}))
			gateway.MustRunOn("f", "", "far")
			control.Kill()
			load := gateway.StartLoad(slices.Repeat([]testbed.Call{{Target: "f"}}, 4)...)
			load.AwaitMore(8)
			roles[victim].Terminate()
			load.AwaitMore(20)
			testbed.MustAllSucceed(t, load.Stop())
		})
	}
}
