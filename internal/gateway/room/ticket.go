package room

import (
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/base64"
	"net/http"
	"time"

	"tappet/internal/protocol/node"
	"tappet/internal/protocol/wire"
)

// ticketTimeout is far above what a worker lets a ticket stand and its grant last.
const ticketTimeout = time.Minute

type ticket struct {
	id     string
	cancel context.CancelFunc
	// queued says that it has had to wait, and granted is when it got its slot.
	queued  bool
	granted time.Time
}

// sendTickets fills the place's window. Each ticket has the age of one call, by which the worker orders them.
func (l *line) sendTickets(p *place, now time.Time) {
	for !p.benched && len(p.tickets) < p.window && !now.Before(p.retryAt) {
		c := l.nthThatFits(p, len(p.tickets))
		if c == nil {
			return
		}
		ctx, cancel := context.WithTimeout(context.Background(), ticketTimeout)
		t := &ticket{id: rand.Text(), cancel: cancel}
		if len(p.tickets) == 0 {
			p.askedAt = now
		}
		p.tickets = append(p.tickets, t)
		content := wire.Ticket{
			ID: t.id, Room: l.room.id, Function: c.function, Age: now.Sub(c.began), Size: c.size, Soon: l.soon,
			Calls: (len(l.calls)-1)/(len(l.places)*p.window) + 1,
		}
		l.room.metrics.tickets.Inc()
		go func() {
			defer cancel()
			l.room.follow(ctx, content, c, p.Place, func(state wire.Reason, why string) {
				l.update(func() { p.hear(t, state, why) })
			})
		}()
	}
}

// follow sends a ticket, and passes on each answer. The last one ends the ticket.
func (r *Room) follow(
	ctx context.Context, content wire.Ticket, c *call, to node.Place, hear func(state wire.Reason, why string),
) {
	// The target is escaped, so it always parses.
	request, _ := http.NewRequestWithContext(ctx, http.MethodGet, "http://gateway"+content.Target(), nil)
	headers := hopHeaders(to)
	headers[wire.RulesHeader] = c.rules
	headers[wire.StepHeader] = c.step
	headers[wire.AsyncHeader] = c.async
	for name, value := range headers {
		if value != "" {
			request.Header.Set(name, value)
		}
	}
	response, err := r.options.Tickets.RoundTrip(request)
	if err != nil {
		hear(wire.Lost, "")
		return
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		reason := wire.Reason(cmp.Or(response.Header.Get(wire.RefusedHeader), response.Header.Get(wire.ErrorHeader)))
		hear(cmp.Or(reason, wire.Lost), response.Header.Get(wire.WhyHeader))
		return
	}
	lines := bufio.NewScanner(response.Body)
	lines.Buffer(make([]byte, 64), 1024)
	last := wire.Lost
	for lines.Scan() {
		last = wire.Reason(lines.Text())
		hear(last, "")
	}
	if last == wire.Granted {
		// The slot has been claimed, or has lapsed.
		hear(wire.Renew, "")
	} else if last == wire.Lost || last.KeepsTicket() {
		hear(wire.Lost, "")
	}
}

// hopHeaders tell Envoy where to send a ticket or a call.
func hopHeaders(to node.Place) map[string]string {
	encode := func(address string) string { return base64.StdEncoding.EncodeToString([]byte(address)) }
	headers := map[string]string{node.LegHeader: to.First.Leg, node.AddressHeader: encode(to.First.Address)}
	if to.Next.Leg != "" {
		headers[node.NextLegHeader] = to.Next.Leg
		headers[node.NextAddressHeader] = encode(to.Next.Address)
	}
	return headers
}
