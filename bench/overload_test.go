package bench

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"tappet/internal/testbed"
)

// BenchmarkOverload has twice as many callers as there are slots.
func BenchmarkOverload(b *testing.B) {
	const workers, slots = 50, 2
	function := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		pause, _ := time.ParseDuration(r.URL.RawQuery)
		time.Sleep(pause)
	}))
	defer function.Close()
	project := testbed.Files{"tappet.yaml": projectOf(function.URL, workers, slots), "policy.yaml": anyWorker}
	ours, released := testbed.Up(b, project.Dir(b)), testbed.UpReleased(b, project.Dir(b))
	for _, pause := range []string{"400 ms", "100 ms"} {
		load := func(s *testbed.System) side {
			url := callURL(s.Address) + "?" + strings.ReplaceAll(pause, " ", "")
			return side{url: url, connections: 2 * workers * slots, length: 10 * time.Second}
		}
		offersOfOurs, offersOfReleased := countOffers(ours), countOffers(released)
		f := compareIn(b, max(*turns/5, 1), load(ours), load(released))
		record(b, "Calls of "+pause+" served a second", "%s", f[0].rateTo(f[1]).against(atLeast(0.9)))
		offers := offersOfOurs()
		record(b, "Offers for each call of "+pause, "**%.1f**, and %.1f | %s",
			offers, offersOfReleased(), atMost(4).verdict(offers))
	}
}

// countOffers returns what gives the offers for each call since. A ticket counts as an offer.
func countOffers(s *testbed.System) func() float64 {
	read := func() (extra, ran float64) {
		return s.Metric("tappet_refusals_total") + s.Metric("tappet_room_tickets_total"), s.Metric("tappet_calls_total")
	}
	extraBefore, ranBefore := read()
	return func() float64 {
		extra, ran := read()
		return 1 + (extra-extraBefore)/(ran-ranBefore)
	}
}
