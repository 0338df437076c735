package bench

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"tappet/internal/testbed"
)

// BenchmarkOverload has as many callers as there are slots, and then twice as many.
func BenchmarkOverload(b *testing.B) {
	const workers, slots = 50, 2
	function := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { time.Sleep(100 * time.Millisecond) }))
	defer function.Close()
	project := func(passOver bool) testbed.Files {
		config := fmt.Sprintf("version: 1\npass_over: %t\nfunctions: {f: {url: %q}}\nworkers:\n", passOver, function.URL)
		for i := range workers {
			config += fmt.Sprintf("  w%d: {slots: %d}\n", i, slots)
		}
		return testbed.Files{"tappet.yaml": config, "policy.yaml": "- default: [{workers: [{set: , strategy: random}]}]\n"}
	}
	s := testbed.Up(b, project(false).Dir(b))
	run := func() (twice ratio, offers float64) {
		f := compare(b, side{url: callURL(s.Address), connections: workers * slots}, side{url: callURL(s.Address), connections: 2 * workers * slots})
		refused, ran := s.Metric("tappet_refusals_total"), s.Metric("tappet_calls_total")
		side{url: callURL(s.Address), connections: 2 * workers * slots}.run(b, new(figures))
		return f[1].rateTo(f[0]), 1 + (s.Metric("tappet_refusals_total")-refused)/(s.Metric("tappet_calls_total")-ran)
	}
	exact, exactOffers := run()
	s.Save(project(true))
	loose, looseOffers := run()
	record(b, "Calls served a second by 50 workers at twice their capacity, with `pass_over`", "%s", loose.against(atLeast(0.9)))
	record(b, "The same without it", "%s", exact.against(atLeast(0.9)))
	record(b, "Offers for each call in that overload", "**%.1f** with `pass_over`, %.1f without", looseOffers, exactOffers)
}
