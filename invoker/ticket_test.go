package invoker

import (
	"bufio"
	"fmt"
	"net/http"
	"testing"

	"tappet/internal/protocol/wire"
)

// sendTicket returns what reads the next line of the ticket's answer.
func (w *testWorker) sendTicket(id, room string, offer Offer) (next func() Reason) {
	offer.Worker = "w"
	target := wire.Ticket{ID: id, Room: room, Function: "f"}.Target()
	conn := w.dial()
	fmt.Fprintf(conn, "GET %s HTTP/1.1\r\nHost: w\r\n%s: %s\r\n\r\n", target, OfferHeader, offer)
	response, err := http.ReadResponse(conn.reader, nil) //nolint:bodyclose // The connection is closed with the test.
	must(w.t, err)
	lines := bufio.NewScanner(response.Body)
	return func() Reason {
		lines.Scan()
		return Reason(lines.Text())
	}
}

func oneSlot(profile *Profile, _ *Catalog) { profile.Slots = 1 }

func mustSay(t *testing.T, next func() Reason, want ...Reason) {
	t.Helper()
	for _, state := range want {
		if got := next(); got != state {
			t.Fatalf("the ticket says %q, want %q", got, state)
		}
	}
}

func TestGrantHoldsOnlyUnderItsOwnOffer(t *testing.T) {
	w := startWorker(t, func(profile *Profile, _ *Catalog) { profile.Slots = 2 })
	claiming := func(id string, offer Offer) testCall {
		return testCall{target: "f", offer: offer, header: map[string]string{wire.TicketHeader: id}}
	}
	w.dial().send(testCall{target: "f/hold"})
	<-w.held
	ticket := w.sendTicket("1", "room", Offer{})
	mustSay(t, ticket, wire.Granted)
	w.dial().mustServe(claiming("1", Offer{}))
	mustSay(t, ticket, "")

	mustSay(t, w.sendTicket("2", "room", Offer{}), wire.Granted)
	w.dial().mustRefuse(claiming("2", Offer{MaxConcurrent: 1}), wire.OverConcurrency)
	w.dial().mustServe(testCall{target: "f"})
}

func TestRoomThatLetsAGrantLapseLosesItsOtherTickets(t *testing.T) {
	w := startWorker(t, oneSlot)
	first := w.sendTicket("1", "frozen", Offer{})
	mustSay(t, first, wire.Granted)
	second := w.sendTicket("2", "frozen", Offer{})
	mustSay(t, second, wire.NoSlot)
	mustSay(t, first, "")
	mustSay(t, second, wire.Renew)
	mustSay(t, w.sendTicket("3", "frozen", Offer{}), wire.Granted)
}
