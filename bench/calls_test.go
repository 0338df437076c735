package bench

import (
	"fmt"
	"path/filepath"
	"testing"

	"tappet/internal/testbed"
)

func callURL(address string) string { return "http://" + address + "/function/f" }

var offer = []string{"x-tappet-offer: worker=a&calls=100", "x-tappet-tag: t"}

func startTappet(b *testing.B, function string) (gateway side, invoker string) {
	return startBuild(b, testbed.Up, function)
}

// build is testbed.Up or testbed.UpReleased.
type build func(t testing.TB, dir string, args ...string) *testbed.System

func upWithTwoWorkers(b *testing.B, up build, function string) *testbed.System {
	return up(b, testbed.Files{
		"tappet.yaml": fmt.Sprintf("{version: 1, workers: {a: {}, b: {}}, functions: {f: {url: \"http://%s\"}}}", function),
		"policy.yaml": "- t:\n    - workers: [a]\n      invalidate: max_concurrent_invocations 100\n    - workers: [{set: }]\n  followup: fail\n",
	}.Dir(b))
}

func startBuild(b *testing.B, up build, function string) (gateway side, invoker string) {
	s := upWithTwoWorkers(b, up, function)
	return side{
		url: callURL(s.Address), headers: []string{"x-tapp-tag: t"}, envoy: testbed.EnvoyOf(b, s.Member("gateway").Pid),
	}, s.Member("a").Address
}

// BenchmarkEnvoyCPU has every Envoy call the same invoker, since a slower upstream makes for larger batches.
func BenchmarkEnvoyCPU(b *testing.B) {
	gateway, invoker := startTappet(b, startHello(b))
	f := compare(b, gateway, startEnvoy(b, plainRoute, invoker, offer[0]), startEnvoy(b, bareOffer, invoker))
	record(b, "Envoy CPU per tagged call", "%s", f[0].cpuTo(f[1]).against(atMost(1.25)))
	record(b, "Envoy CPU with only a walk and an offer", "%s", f[2].cpuTo(f[1]))
}

func BenchmarkEnvoyCPUOfALargeScript(b *testing.B) {
	const everyTag = `local calls, n = {}, 0
init = function() for i = 1, %d do calls[i] = wrk.format(nil, "/function/f" .. (i - 1), {["x-tapp-tag"] = "t" .. (i - 1) %% %d}) end end
request = function() n = n %% #calls + 1; return calls[n] end`
	var sides []side
	for _, z := range []size{oneOfEach, large} {
		_, gateway := startSystem(b, z)
		sides = append(sides, side{
			url:     callURL(gateway.Role.Address) + "0",
			headers: []string{"x-tapp-tag: t0"},
			envoy:   testbed.EnvoyOf(b, gateway.Pid()),
		})
	}
	spread := sides[1]
	spread.script = filepath.Join(testbed.Files{"calls.lua": fmt.Sprintf(everyTag, large.functions, large.tags)}.Dir(b),
		"calls.lua")
	f := compare(b, append(sides, spread)...)
	record(b, "The same with 1,000 tags, 5,000 functions and 200 workers", "%s", f[1].cpuTo(f[0]).against(atMost(1.1)))
	record(b, "Envoy CPU with calls spread over all 5,000 functions", "%s", f[2].cpuTo(f[0]))
	peak := peakMiB(b, spread.envoy)
	record(b, "Envoy's memory under those calls", "**%.0f MiB** | %s", peak, atMost(200).verdict(peak))
}

func BenchmarkCallThatDoesNotWait(b *testing.B) {
	function := startHello(b)
	ours, _ := startBuild(b, testbed.Up, function)
	released, _ := startBuild(b, testbed.UpReleased, function)
	f := compare(b, ours, released)
	record(b, "Calls a second that do not wait", "%s", f[0].rateTo(f[1]).against(atLeast(1)))
	record(b, "Envoy CPU for such a call", "%s", f[0].cpuTo(f[1]).against(atMost(1)))
}

func BenchmarkInvokerAlone(b *testing.B) {
	function := startHello(b)
	_, invoker := startTappet(b, function)
	var sides []side
	for _, address := range []string{invoker, startReverseProxy(b, function), startNginx(b, function)} {
		sides = append(sides, side{url: callURL(address), headers: offer})
	}
	f := compare(b, sides...)
	record(b, "Calls a second through the invoker alone", "%s", f[0].rateTo(f[1]).against(atLeast(1.5)))
	record(b, "Calls a second through the invoker", "%s", f[0].rateTo(f[2]))
}

func BenchmarkGatewayToFunction(b *testing.B) {
	function := startHello(b)
	gateway, invoker := startTappet(b, function)
	f := compare(b, gateway, startEnvoy(b, plainRoute, startReverseProxy(b, function)),
		startEnvoy(b, bareOffer, invoker), startEnvoy(b, plainRoute, startNginx(b, function)))
	record(b, "Calls a second, gateway to function", "%s", f[0].rateTo(f[1]).against(atLeast(1.15)))
	record(b, "Latency at p99, gateway to function", "%s", f[0].p99To(f[1]))
	record(b, "Calls a second with only a walk and an offer before the invoker", "%s", f[2].rateTo(f[1]))
	record(b, "Calls a second through plain Envoy, then nginx", "%s", f[3].rateTo(f[1]))
}
