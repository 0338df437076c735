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
	function := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		pause, _ := time.ParseDuration(r.URL.RawQuery)
		time.Sleep(pause)
	}))
	defer function.Close()
	project := func(passOver bool) testbed.Files {
		config := fmt.Sprintf("version: 1\npass_over: %t\nfunctions: {f: {url: %q}}\nworkers:\n", passOver, function.URL)
		for i := range workers {
			config += fmt.Sprintf("  w%d: {slots: %d}\n", i, slots)
		}
		return testbed.Files{"tappet.yaml": config, "policy.yaml": "- default: [{workers: [{set: , strategy: random}]}]\n"}
	}
	s := testbed.Up(b, project(false).Dir(b))
	load := func(pause string, times int) side {
		return side{url: callURL(s.Address) + "?" + pause, connections: times * workers * slots, length: 5 * time.Second}
	}
	run := func() (f []figures, offers float64) {
		f = compareIn(b, max(*turns/5, 1), load("400ms", 1), load("400ms", 2), load("100ms", 2))
		refused, ran := s.Metric("tappet_refusals_total"), s.Metric("tappet_calls_total")
		load("400ms", 2).run(b, new(figures))
		return f, 1 + (s.Metric("tappet_refusals_total")-refused)/(s.Metric("tappet_calls_total")-ran)
	}
	exact, exactOffers := run()
	s.Save(project(true))
	loose, looseOffers := run()
	record(b, "Calls served a second by 50 workers at twice their capacity",
		"%s", exact[1].rateTo(exact[0]).against(atLeast(0.9)))
	record(b, "The same with `pass_over`", "%s", loose[1].rateTo(loose[0]).against(atLeast(0.9)))
	record(b, "Offers for each call in that overload", "**%.1f** with `pass_over`, %.1f without", looseOffers, exactOffers)
	record(b, "Calls served a second with `pass_over` and without, if a call takes 100 ms",
		"%s", loose[2].rateTo(exact[2]))
}
