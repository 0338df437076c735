package e2e

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"tappet/internal/testbed"
	"tappet/internal/util/socket"
)

// walksOf counts the walks that a controller's Envoy holds.
func walksOf(t *testing.T, controller *testbed.Role) int {
	t.Helper()
	dial := socket.Dialer(controller.StateDir+"/envoy-"+controller.Address, "admin.sock")
	client := http.Client{Transport: &http.Transport{DialContext: dial, DisableKeepAlives: true}}
	response, err := client.Get("http://envoy/clusters")
	testbed.Must(t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	testbed.Must(t, err)
	return strings.Count(string(text), "::observability_name::relay.")
}

func TestControllerKeepsOnlyWalksThatCallsCanReach(t *testing.T) {
	t.Parallel()
	cluster, control := vaultAndCloud(t)
	controller := cluster.Controller("controller", "vault")
	control.AwaitHealthy("controller")
	witness := testbed.NewWitness(t)
	apply := func(limit int) {
		control.Apply(files{
			"tappet.yaml": fmt.Sprintf("{version: 1, functions: {f: {url: %q}}}", witness.URL),
			"policy.yaml": fmt.Sprintf(
				"- default:\n    - workers: [set: vault]\n      invalidate: max_concurrent_invocations %d\n", limit),
		})
	}
	apply(10)
	gateway := readyGateway(cluster, "vault")
	held := witness.Hold(gateway.Gateway, "f", "")
	load := gateway.StartLoad(call{Target: "f"}, call{Target: "f"})
	atFirst := walksOf(t, controller)
	for limit := 11; limit < 16; limit++ {
		apply(limit)
		load.AwaitMore(5)
	}
	testbed.MustAllSucceed(t, load.Stop())
	testbed.Await(t, "the old walks to go", func() bool { return walksOf(t, controller) <= atFirst })
	witness.Release()
	testbed.MustAllSucceed(t, []testbed.Reply{<-held})
}
