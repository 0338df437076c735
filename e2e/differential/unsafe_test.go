package differential

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"tappet/internal/protocol/wire"
	"tappet/internal/testbed"
)

func TestUnsafeRequestsGetOurError(t *testing.T) {
	t.Parallel()
	server := newGoServer(t)
	s := newSite(t, direct, server)
	run := func(name string, mayReset bool, send func(t *testing.T) view) {
		t.Run(name, func(t *testing.T) {
			before := server.reached.Load()
			checkRefusal(t, send(t), mayReset)
			if server.reached.Load() != before {
				t.Error("the request reached the server")
			}
		})
	}
	for _, c := range unsafeHTTP1(server.address()) {
		run("HTTP1/"+c.name, false,
			func(*testing.T) view { return sendHTTP1(s.gateway.Gateway.Address, c.request, nil, false) })
	}
	for _, c := range unsafeHTTP2(server.address()) {
		run("HTTP2/"+c.name, !c.wellFormed, func(t *testing.T) view { return s.sendBesideAnother(t, c) })
	}
}

func checkRefusal(t *testing.T, saw view, mayReset bool) {
	t.Helper()
	code := saw.first("header " + strings.ToLower(wire.ErrorHeader))
	var body wire.ErrorBody
	_ = json.Unmarshal([]byte(saw.first("body")), &body)
	switch {
	case saw.first("error") == "RST_STREAM PROTOCOL_ERROR" && mayReset:
	case saw["error"] != nil:
		t.Errorf("want a 4xx, got no whole reply: %s", saw.first("error"))
	case !strings.HasPrefix(saw.first("status"), "4") && saw.first("status") != "501" || code == "":
		t.Errorf("want a 4xx of Tappet's, got %s with the code %q: %s", saw.first("status"), code, saw.first("body"))
	case body.Error != code || body.Message == "" || strings.HasSuffix(body.Message, ": "):
		t.Errorf("want the code and the cause in the body, got %s", saw.first("body"))
	default:
		t.Log(saw.first("status"), " ", saw.first("body"))
	}
}

// sendBesideAnother checks that a call under way on the same connection, and a later one, are unharmed.
func (s *site) sendBesideAnother(t *testing.T, bad unsafeStream) view {
	c, err := dialHTTP2(s.gateway.Gateway.Address)
	testbed.Must(t, err)
	defer c.Close()
	good := fields(":method: POST", ":scheme: http", ":authority: a.test", ":path: /function/held")
	// Its body is yet to come, so it cannot end before the bad one does.
	earlier := c.open(good, false)
	stream := c.open(fields(bad.header...), bad.body == "" && !bad.staysOpen)
	if bad.body != "" {
		c.writeBody(stream, []byte(bad.body), frameSize, fields(bad.trailer...))
	}
	saw := c.finish(stream)
	testbed.Must(t, c.SetDeadline(time.Now().Add(*patience)))
	c.writeBody(earlier, []byte("body"), frameSize, nil)
	for _, other := range []*h2Stream{earlier, c.open(good, true)} {
		if got := c.finish(other); got.first("status") != "200" || got["error"] != nil {
			t.Errorf("another stream on the connection failed: %s%s", got.first("status"), got.first("error"))
			break
		}
	}
	return saw
}
