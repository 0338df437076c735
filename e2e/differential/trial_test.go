package differential

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"

	"tappet/internal/protocol/wire"
	"tappet/internal/testbed"
)

// trial is some traits, sent to one server by one protocol.
type trial struct {
	traits   []*trait
	protocol protocol
	server   server
}

// outcome is what both ends saw. The server's view is nil if the request never reached its handler.
type outcome struct{ server, client view }

func (o outcome) worked() bool {
	return o.server != nil && o.server["error"] == nil && o.client["error"] == nil
}

func (t trial) exchange() *exchange {
	e := plainExchange(t.protocol)
	for _, one := range t.traits {
		one.apply(e)
	}
	return e
}

// straight uses HTTP/1.1 toward a server that lacks the trial's protocol.
func (t trial) straight() outcome {
	e := t.exchange()
	if !t.server.speaks(e.protocol) || e.protocol == h2 && e.straightByHTTP1 {
		e.protocol = http11
	}
	return t.send(e, t.server.address(), e.target)
}

func (t trial) through(s *site) outcome {
	e := t.exchange()
	target := e.target
	if e.bare {
		target = target[1:]
	}
	return t.send(e, s.gateway.Gateway.Address, "/function/"+t.server.name()+target)
}

var lastID atomic.Int64

func (t trial) send(e *exchange, address, target string) (o outcome) {
	id := fmt.Sprint(lastID.Add(1))
	e.header = append(fields(testbed.IDHeader+": "+id), e.header...)
	t.server.expect(id, e.reply)
	host := cmp.Or(e.host, address)
	if e.protocol == h2 {
		o.client = sendHTTP2(address, host, target, e)
	} else {
		o.client = sendHTTP1(address, e.http1Head(host, target), e.http1Body(), e.awaitsContinue)
	}
	o.server = t.server.saw(id)
	delete(o.server, "header "+strings.ToLower(testbed.IDHeader))
	return o
}

// difference is a part that one side saw differently. A nil list means that the part was absent.
type difference struct {
	side, part        string
	straight, through []string
}

// faults describes the differences that are not by design. It is empty if there are none.
func faults(e *exchange, straight, through outcome) string {
	client := through.client
	switch {
	case client["error"] != nil:
		return fmt.Sprintf("the client got an error: %s", client.first("error"))
	case slices.ContainsFunc(refusals, func(r refusal) bool {
		said := client.first("body") + client.first("header grpc-message")
		return r.covers(e) && client["header "+wire.ErrorHeader] != nil && (e.method == "HEAD" || strings.Contains(said, r.cause))
	}):
		return ""
	case through.server == nil, client["header "+strings.ToLower(wire.ErrorHeader)] != nil:
		return fmt.Sprintf("the client got %s %s", client.first("status"), strings.TrimSpace(client.first("body")))
	case through.server["error"] != nil:
		return "the server got only a part of the request"
	}
	var lines []string
	for _, d := range append(
		differences("server", straight.server, through.server), differences("client", straight.client, client)...,
	) {
		if !slices.ContainsFunc(byDesign, func(a allowance) bool { return a.covers(e, d) }) {
			lines = append(lines, fmt.Sprintf("the %s saw %s %s instead of %s",
				d.side, d.part, brief(d.through), brief(d.straight)))
		}
	}
	if len(lines) > 3 {
		lines = append(lines[:3], fmt.Sprint("and ", len(lines)-3, " more"))
	}
	return strings.Join(lines, "; ")
}

func differences(side string, straight, through view) (all []difference) {
	parts := maps.Clone(straight)
	maps.Copy(parts, through)
	for _, part := range slices.Sorted(maps.Keys(parts)) {
		if !slices.Equal(straight[part], through[part]) {
			all = append(all, difference{side, part, straight[part], through[part]})
		}
	}
	return all
}

func brief(values []string) string {
	if values == nil {
		return "(none)"
	}
	return shorten(fmt.Sprintf("%q", values))
}

func shorten(text string) string {
	if len(text) > 90 {
		return fmt.Sprintf("%.60s… (%d bytes)", text, len(text))
	}
	return text
}
