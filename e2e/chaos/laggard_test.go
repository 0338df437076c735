package chaos

import (
	"fmt"
	"testing"

	"tappet/internal/spec"
	"tappet/internal/testbed"
	"tappet/internal/testbed/consultest"
	"tappet/internal/testbed/containerbed"
)

// A controller hears of no change until it has given up its frozen control plane,
// and gateways must not run ahead of it.
func TestChangeWaitsForAControllerWhoseControlPlaneFroze(t *testing.T) {
	containerbed.Need(t)
	cluster, witness := testbed.NewCluster(t, "--consul", consultest.Start(t).Address).Secured(), testbed.NewWitness(t)
	frozen := cluster.Control("frozen")
	cluster.Controller("ctl", "")
	frozen.AwaitHealthy("ctl")
	live := cluster.Control("live")
	gateway := cluster.Gateway("gateway", "", "--control", live.Address, "--consul", "")
	cluster.Worker(spec.Profile{Label: "a"}, "--control", live.Address)
	cluster.Worker(spec.Profile{Label: "b"}, "--control", live.Address)
	project := func(worker string) testbed.Files {
		return testbed.Files{
			"tappet.yaml": fmt.Sprintf("{version: 1, functions: {f: {url: %q}}}", witness.URL),
			"policy.yaml": fmt.Sprintf("- default: [{workers: [%s]}]", worker),
		}
	}
	live.AwaitHealthy("gateway", "ctl", "a", "b")
	live.Apply(project("a"))
	load := gateway.StartLoad(testbed.Call{Target: "f?sleep=20ms"})
	load.AwaitMore(5)
	testbed.Freeze(t, frozen.Pid())
	live.Tappet("apply", project("b").Dir(t), "--timeout", "1m").Must(t)
	testbed.Await(t, "the change", func() bool { return gateway.Do(testbed.Call{Target: "f"}).Worker == "b" })
	testbed.MustAllSucceed(t, load.Stop())
}
