package compat

import (
	"fmt"
	"net/http"
	"testing"

	"tappet/internal/spec"
	"tappet/internal/testbed"
)

func TestKeysForTheWebNeedNewGateways(t *testing.T) {
	t.Parallel()
	url := newWitness(t)
	cluster := testbed.NewCluster(t)
	control := cluster.Control("control")
	cluster.Worker(spec.Profile{Label: "worker"})
	cluster.Program = testbed.Released(t)
	old := cluster.Gateway("old", "")
	control.AwaitHealthy("old", "worker")
	apply := func(function, gateway string) testbed.Result {
		config := fmt.Sprintf("{version: 1, functions: {f: {url: %q, %s}}, gateway: {%s}}", url, function, gateway)
		return cli(t, testbed.Tappet(t), control, "apply", files{"tappet.yaml": config}.Dir(t))
	}
	apply("protocol: h2c", "").MustFail(t, 1, `the gateway "old" lacks the features ["protocol"]`)
	apply("", "trusted_proxies: 10.0.0.0/8").MustFail(t, 1, `the gateway "old" lacks the features ["trusted_proxies"]`)
	apply("prefix: keep", "").Must(t)
	old.MustCall("f", "")
}

// The gateway's listener counts on a route for such a call, which that control plane does not send.
func TestANewGatewayAnswersExpectUnderAnOldControlPlane(t *testing.T) {
	t.Parallel()
	cluster := testbed.NewCluster(t)
	cluster.Program = testbed.Released(t)
	control := cluster.Control("control")
	cluster.Worker(spec.Profile{Label: "worker"})
	cluster.Program = ""
	gateway := cluster.Gateway("new", "")
	control.AwaitHealthy("new", "worker")
	config := fmt.Sprintf("{version: 1, functions: {f: {url: %q}}}", newWitness(t))
	cli(t, testbed.Released(t), control, "apply", files{"tappet.yaml": config}.Dir(t)).Must(t)
	gateway.Transport.ExpectContinueTimeout = 2 * testbed.Patience
	expecting := testbed.Call{Target: "f", Header: http.Header{"Expect": {"100-continue"}}, Body: []byte("x")}
	if reply := gateway.Do(expecting); !reply.OK() {
		t.Error(reply)
	}
}
