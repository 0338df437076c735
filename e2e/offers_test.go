package e2e

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"testing"

	"tappet/internal/observe/journal"
	"tappet/internal/protocol/admin"
	"tappet/internal/protocol/wire"
	"tappet/internal/testbed"
)

func summarize(offers []journal.Event) (lines []string) {
	for _, o := range offers {
		lines = append(lines, strings.Join(strings.Fields(strings.Join([]string{
			o.Function, o.Tag, o.Worker, o.Controller, string(o.Refused), o.Outcome,
		}, " ")), " "))
	}
	return lines
}

func TestOffersSayWhyACallWentThere(t *testing.T) {
	t.Parallel()
	s, witness := upWithWitness(
		t,
		`{version: 1, wait: 0s, workers: {full: {slots: 1}, free: {}, faas: {direct: true, platform: {kind: http, url: %[1]q, functions: [f]}}},
functions: {f: {url: %[1]q, platform: true}}}`,
		only(
			"full",
			"full",
		)+"- t: [{workers: [full, free], strategy: best_first}]\n- direct: [{workers: [full, faas], strategy: best_first}]\n",
	)
	witness.Hold(s.Gateway, "f", "full")
	defer witness.Release()
	for tag, want := range map[string][]string{
		"t":      {"f t full slots", "f t free ok"},
		"direct": {"f direct full slots", "f direct faas ok"},
		"full":   {"f full full slots", "f full full slots", "f full no_worker"},
	} {
		var reply struct{ Offers []journal.Event }
		testbed.Must(t, json.Unmarshal([]byte(s.Tappet("invoke", "f", "-t", tag, "-v", "--json").Stdout), &reply))
		if got := summarize(reply.Offers); !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	reply := s.MustFailWith(call{Target: "f", Tag: "full"}, wire.NoWorker)
	if !strings.Contains(reply.Body, `the tag \"full\"`) {
		t.Error(reply)
	}

	id := s.MustCall("f", "t").Header.Get(wire.RequestIDHeader)
	text := s.Tappet("logs", "--call", id).Must(t)
	if !strings.Contains(text, "refused: slots") || !strings.Contains(text, "ran: 200") {
		t.Error(text)
	}
	s.Tappet("logs", "--call", "never").MustFail(t, 1, `nobody remembers a call with the id "never"`)
	s.Tappet("logs").MustFail(t, 2, "either a function or")
}

func TestOffersNameWhoCouldNotBeReached(t *testing.T) {
	t.Parallel()
	s := startSite(t)
	control := s.controls[0]
	s.prefer(control, "x")
	s.roles["x"].Kill()
	s.gateways[0].Do(call{Target: "f", Header: http.Header{"X-Request-Id": {"mine"}}})
	// Whichever control plane the proxies report to, the other must go through its peer.
	for _, control := range s.controls {
		testbed.Await(t, "both offers", func() bool {
			var found admin.Calls
			_ = json.Unmarshal([]byte(control.Tappet("logs", "--call", "mine", "--json").Stdout), &found)
			return len(found.Calls) == 1 && found.Calls[0].Offers[0].Worker == "x" &&
				found.Calls[0].Offers[0].Refused == wire.Unreachable &&
				slices.ContainsFunc(found.Calls[0].Offers, func(o journal.Event) bool {
					return o.Worker == "y" && o.Outcome == journal.OK
				})
		})
	}
}
