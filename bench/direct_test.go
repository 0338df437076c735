package bench

import (
	"fmt"
	"strings"
	"testing"

	"tappet/internal/spec"
	"tappet/internal/testbed"
)

// startPlatformSite has a direct worker and an invoker for each kind, all before one function, and a tag for each.
// Every tag has a fallback, and every platform but Fission has credentials.
func startPlatformSite(b *testing.B, function string) *testbed.System {
	config := "version: 1\nfunctions: {f: {platform: true}, again: {platform: true, idempotent: true}}\nworkers:\n"
	var script strings.Builder
	for _, kind := range spec.PlatformKinds() {
		credentials := ", credentials: {file: secret}"
		if kind == spec.Fission {
			credentials = ""
		}
		platform := fmt.Sprintf(`platform: {kind: %s, url: "http://%s"%s}`, kind, function, credentials)
		config += fmt.Sprintf("  direct-%s: {direct: true, %s}\n  invoker-%[1]s: {%[2]s}\n", kind, platform)
		fmt.Fprintf(&script, "- direct-%[1]s: [{workers: [direct-%[1]s]}, {workers: [invoker-%[1]s]}]\n"+
			"- invoker-%[1]s: [{workers: [invoker-%[1]s]}, {workers: [direct-%[1]s]}]\n", kind)
	}
	project := testbed.Files{"tappet.yaml": config, "policy.yaml": script.String(), "secret": "user:password"}
	return testbed.Up(b, project.Dir(b))
}

func BenchmarkDirect(b *testing.B) {
	function := startHello(b)
	s := startPlatformSite(b, function)
	tagged := func(name, tag string) side {
		s.MustRunOn(name, tag, tag)
		return side{
			url:     "http://" + s.Address + "/function/" + name,
			headers: []string{"x-tapp-tag: " + tag},
			envoy:   testbed.EnvoyOf(b, s.Member("gateway").Pid),
		}
	}
	sides := []side{startEnvoy(b, plainRoute, function), tagged("again", "direct-http")}
	for _, kind := range spec.PlatformKinds() {
		sides = append(sides, tagged("f", fmt.Sprint("direct-", kind)), tagged("f", fmt.Sprint("invoker-", kind)))
	}
	// There are twelve sides, so each has fewer turns.
	f := compareIn(b, (*turns+1)/2, sides...)
	for i, kind := range spec.PlatformKinds() {
		direct, invoker := f[2+2*i], f[3+2*i]
		record(b, fmt.Sprintf("`%s`", kind), "%s | %s",
			direct.cpuTo(f[0]).against(atMost(2)), direct.rateTo(invoker).against(atLeast(1)))
	}
	record(b, "Envoy CPU for a direct call that takes no shortcut", "%s", f[1].cpuTo(f[0]).against(atMost(2)))
}
