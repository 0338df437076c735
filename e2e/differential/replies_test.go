package differential

import (
	"fmt"
	"strings"
)

func withStatus(e *exchange, status int) {
	e.reply.Status = status
	switch status {
	case 204, 304:
		e.reply.Size = 0
		e.reply.Framing = "chunked"
	case 301, 302, 307:
		withReplyHeader(e, "Location: /elsewhere")
	case 401:
		withReplyHeader(e, "WWW-Authenticate: Basic")
	}
}

func (c *catalog) addReplies() {
	for _, status := range []int{201, 206, 299, 301, 307, 400, 401, 404, 408, 409, 413, 421, 429, 500, 502, 503, 504, 599} {
		c.kind("status", setsStatus).add(fmt.Sprint(status), func(e *exchange) { withStatus(e, status) })
	}
	for _, status := range []int{600, 999} {
		c.kind("status over 599", setsStatus).add(fmt.Sprint(status), func(e *exchange) { withStatus(e, status) })
	}
	for _, statuses := range [][]int{{103}, {103, 103}, {102}} {
		c.kind("1xx reply", setsInterim).add(fmt.Sprint(statuses), func(e *exchange) { e.reply.Interim = statuses })
	}
	c.addBodilessReplies()
	c.addReplyBodies()
	c.addReplyHeaders()
}

func (c *catalog) addBodilessReplies() {
	bodiless := c.kind("reply without a body", setsMethod|setsStatus|setsReplyBody)
	for _, status := range []int{204, 304} {
		bodiless.add(fmt.Sprint(status), func(e *exchange) { withStatus(e, status) })
	}
	bodiless.add("304 with a length and a type", func(e *exchange) {
		e.reply.Status = 304
		withReplyHeader(e, "Content-Type: text/plain\nETag: \"a\"")
		// Go's HTTP/1 server drops both.
		e.straightByHTTP1 = true
	})
	for _, framing := range []string{"length", "chunked"} {
		bodiless.add("HEAD, "+framing, func(e *exchange) {
			e.method = "HEAD"
			e.reply.Framing = framing
		})
	}
}

func (c *catalog) addReplyBodies() {
	for _, framing := range []string{"length", "chunked", "close"} {
		for _, size := range []int{0, 1 + c.IntN(5000), 1<<20 + c.IntN(1<<20)} {
			c.kind("reply body", setsReplyBody).add(fmt.Sprint(size, " bytes, ", framing), func(e *exchange) {
				e.reply.Size = size
				e.reply.Framing = framing
			})
		}
	}
	trailers := c.kind("reply trailers", setsReplyBody).only(notHTTP10)
	for _, size := range []int{0, 5} {
		for _, declared := range []bool{true, false} {
			trailers.add(fmt.Sprint("after ", size, " bytes, declared: ", declared), func(e *exchange) {
				e.reply.Size = size
				e.reply.Framing = "chunked"
				e.reply.Trailer = fields("X-Sum: 1", "X-More: a", "X-More: b")
				if declared {
					withReplyHeader(e, "Trailer: X-Sum, X-More")
				}
			})
		}
	}
}

func (c *catalog) addReplyHeaders() {
	c.kind("reply header", 0).each(withReplyHeader,
		"Set-Cookie: a=1; Expires=Mon, 01 Jan 2035 00:00:00 GMT\nSet-Cookie: b=2\nSet-Cookie: a=3",
		"X-R: b\nX-R: a", "Vary: Accept\nVary: Origin", "X_Under_Score: 1", "X-Empty: ", "X-Text: caf\xe9",
		"X-"+c.text(token, 20)+": "+c.text(visible+"\x80\xa0\xff", 40))
	c.kind("reply header that proxies know", 0).each(withReplyHeader, "Server: mine", "Content-Encoding: gzip",
		"Content-Type: text/event-stream", "Pragma: no-cache", "Location: //a.test/b", "Via: 1.1 a", "Alt-Svc: clear",
		"Retry-After: 7", "Proxy-Authenticate: Basic", "Proxy-Status: a", "Grpc-Status: 14", "X-Tappet-Zone: mine")
	c.kind("hop-by-hop reply header", setsConnection).only(onlyHTTP1).each(withReplyHeader,
		"Connection: close", "Connection: X-Hop\nX-Hop: 1", "Connection: Upgrade\nUpgrade: h2", "Keep-Alive: timeout=5")
	c.kind("large reply header", setsReplyBulk).each(withReplyHeader, "X-Large: "+c.text(letters, 40<<10))
	for _, n := range []int{150, 500} {
		c.kind("many reply headers", setsReplyBulk).add(fmt.Sprint(n), func(e *exchange) {
			withReplyHeader(e, strings.Join(numbered("Set-Cookie: c%d=1", n), "\n"))
		})
	}
}
