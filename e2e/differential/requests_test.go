package differential

import (
	"fmt"
	"strings"
)

func (c *catalog) addMethods() {
	method := func(e *exchange, name string) { e.method = name }
	c.kind("method", setsMethod).each(method, "POST", "PUT", "PATCH", "DELETE", "OPTIONS", "TRACE", "PROPFIND")
	query := c.kind("QUERY", setsMethod|setsBody)
	query.add("with a type", func(e *exchange) {
		e.method = "QUERY"
		e.body = []byte("a")
		withHeader(e, "Content-Type: text/plain")
	})
	query.add("with no type", func(e *exchange) { e.method = "QUERY" })
	c.kind("custom method", setsMethod).each(method, "BAN", "M-SEARCH", "VERSION-CONTROL", "get", "X_1.a")
}

func (c *catalog) addTargets() {
	path := func(e *exchange, path string) { e.target = path + strings.TrimPrefix(e.target, "/p") }
	c.kind("path", setsPath).each(path, "/", "/a/", "//a//b", "/a;v=1/b;c", "/;a", "/a:b@c", "/!$&'()*+,=~",
		"/a..b/.c/...", "/function/go/x", "/"+c.text(letters+"/", 8000))
	c.kind("dot segments", setsPath).each(path, "/a/./b", "/a/b/../c")
	c.kind("dots with parameters", setsPath).each(path, "/a/.;x/b")
	c.kind("escapes in the path", setsPath).each(path, "/a%20b", "/a%2Fb%2fc", "/%C3%A9%c3%a9", "/%41%7E%2D%5F", "/a%2Eb",
		"/%25%252F", "/%3F%23%3B", "/a%5Cb", "/%FF", "/a%0Ab", "/a%00b", "/100%", "/%zz")
	c.kind("odd characters in the path", setsPath).each(path,
		"/a|b", "/{a}", "/a^b", "/a[0]", `/"a"`, "/a`b", `/a\b`, "/<a>")
	c.kind("raw bytes in the path", setsPath).each(path, "/café/你好", "/caf\xe9")

	query := func(e *exchange, query string) { e.target += query }
	c.kind("query", setsQuery).each(query, "?", "??", "?a=1&a=2&b", "?a=1;b=2", "?a=b+c%20d%2f", "?u=/a/../b//c", "?a=%00",
		"?a=100%&b=%zz", "?a[]=|{}^\"`\\<>", "?tag=x", "?"+c.text(letters, 8000),
		"?"+c.text(strings.ReplaceAll(visible, "#", ""), 40))
	c.kind("raw bytes in the query", setsQuery).each(query, "?q=café你好", "?q=caf\xe9")

	c.kind("nothing after the function's name", setsPath|setsQuery).each(func(e *exchange, query string) {
		e.target = "/" + query
		e.bare = true
	}, "", "?a=1")
	c.kind("absolute form", setsHost|setsPath).only(onlyHTTP1).add("GET http://…", func(e *exchange) { e.absolute = true })
	host := c.kind("Host", setsHost)
	host.each(func(e *exchange, name string) { e.host = name }, "A.Test", "a_b.test:80", "a.test.", "[::1]:80")
	host.only([]protocol{http10}).add("none", func(e *exchange) { e.noHost = true })
}

func (c *catalog) addHeaders() {
	c.kind("header name", 0).each(withHeader, "X_Under_Score: 1", "X-Same: 1\nX_Same: 2", "x.dot: 1", "1: 1",
		"X-"+c.text(token, 20)+": 1")
	c.kind("header value", 0).each(withHeader, "X-Empty: ", "X-Text: caf\xe9", "X-Text: 你好", "X-Tab: a\tb  c",
		"X-Format: %START_TIME% %", "Accept-Encoding: ", "X-Any: "+c.text(visible+"\x80\xa0\xff", 40))
	c.kind("repeated header", 0).each(withHeader, "X-R: b\nX-Other: 1\nX-R: a\nX-R: b", "X-R: \nX-R: a",
		"Accept: a/b\nAccept: c/d", "Cache-Control: no-cache\nCache-Control: no-store", "Via: 1.1 a\nVia: 1.1 b")
	c.kind("cookies", setsBulk).each(withHeader, "Cookie: a=1; b=2", "Cookie: a=1\nCookie: b=2; c=3", `Cookie: a="x y";b`,
		"Cookie: a=1;  b=2;", "Cookie: "+strings.Join(numbered("c%d=1", 180), "; "))
	c.kind("Referer", 0).each(withHeader, "Referer: http://a.test/b?c", "Referer: /a/b", "Referer: a.test",
		"Referer: http://a.test/#b", "Referer: http://me@a.test/", "Referer: android-app://a.b", "Referer: about:blank",
		"Referer: http://a.test/a b", "Referer: http://a.test/é", "Referer: ")
	known := c.kind("header that proxies know", 0)
	known.each(withHeader, "Authorization: Basic YTpi", "Proxy-Authorization: Basic YTpi", "Accept-Encoding: gzip, br",
		"Range: bytes=0-1", "Origin: null", "User-Agent: Envoy/HC", "Forwarded: for=unknown", "X-Forwarded-For: unknown",
		"X-Forwarded-Proto: https", "Max-Forwards: 0", "Grpc-Timeout: 1n",
		"Early-Data: 1", "X-Client-Trace-Id: a", "Traceparent: junk", "Priority: u=1, i")
	c.kind("gRPC's type", setsBody).each(withHeader, "Content-Type: application/grpc")
	known.add("Pragma: no-cache", func(e *exchange) {
		withHeader(e, "Pragma: no-cache")
		// Go's HTTP/1 server adds a Cache-Control.
		e.straightByHTTP1 = true
	})
	hop := c.kind("hop-by-hop header", setsConnection)
	hop.each(withHeader, "TE: trailers")
	hop.only(onlyHTTP1).each(withHeader, "TE: gzip", "Connection: TE\nTE: trailers, deflate;q=0.5", "Connection: close",
		"Connection: keep-alive\nKeep-Alive: timeout=5", "Proxy-Connection: keep-alive", "Connection: X-Hop\nX-Hop: 1",
		"Connection: X-Absent,, close", "Connection: "+strings.Join(numbered("X-%d", 12), ", "))

	for _, n := range []int{70, 150, 500} {
		c.kind("many headers", setsBulk).add(fmt.Sprint(n), func(e *exchange) {
			e.header = append(e.header, fields(numbered("X-%d: v", n)...)...)
		})
	}
	c.kind("many cookies", setsBulk).add("150 Cookie headers", func(e *exchange) {
		e.header = append(e.header, fields(numbered("Cookie: c%d=1", 150)...)...)
	})
	c.kind("large header", setsBulk).each(withHeader,
		"X-Large: "+c.text(letters, 7<<10), "X-Large: "+c.text(letters, 40<<10), "Cookie: a="+c.text(letters, 40<<10))
}

// addSyntax has the looser ways to write an HTTP/1 head that servers accept.
func (c *catalog) addSyntax() {
	syntax := c.kind("loose syntax", setsHost|setsMethod).only(onlyHTTP1)
	replace := func(name, from, to string) {
		syntax.add(name, func(e *exchange) {
			e.rewrite = func(head string) string { return strings.Replace(head, from, to, 1) }
		})
	}
	replace("no space after a colon", "Host: ", "Host:")
	replace("spaces around a value", "Host: ", "X-Padded: \t a \t\r\nHost: ")
	replace("an empty line first", "GET", "\r\nGET")
	syntax.add("bare line feeds", func(e *exchange) {
		e.rewrite = func(head string) string { return strings.ReplaceAll(head, "\r\n", "\n") }
	})
}

func (c *catalog) addUpgrades() {
	ignored := c.kind("ignored upgrade", setsConnection).only(onlyHTTP1)
	ignored.each(withHeader,
		"Connection: Upgrade\nUpgrade: TLS/1.2",
		"Connection: Upgrade, HTTP2-Settings\nUpgrade: h2c\nHTTP2-Settings: AAMAAABk",
		"Connection: Upgrade\nUpgrade: SPDY/3.1", "Connection: Upgrade\nUpgrade: h2c, other/1",
		"Upgrade: other", "Upgrade: websocket", "Connection: Upgrade")

	const everything = setsMethod | setsBody | setsConnection | setsStatus | setsInterim | setsReplyBody
	handshake := func(e *exchange, upgrade string) {
		withHeader(e, upgrade+"\nSec-WebSocket-Version: 13\nSec-WebSocket-Key: MDEyMzQ1Njc4OWFiY2RlZg==")
	}
	c.kind("accepted WebSocket", everything).only(onlyHTTP11).each(func(e *exchange, upgrade string) {
		handshake(e, upgrade)
		e.reply.Status = 101
		e.reply.Framing = "close"
		withReplyHeader(e, "Connection: Upgrade\nUpgrade: websocket\nSec-WebSocket-Protocol: chat")
	}, "Connection: Upgrade\nUpgrade: websocket", "Connection: keep-alive, upgrade\nUpgrade: websocket")
	for _, status := range []int{200, 204, 302, 401, 426, 503} {
		c.kind("declined WebSocket", everything).only(onlyHTTP11).add(fmt.Sprint(status), func(e *exchange) {
			handshake(e, "Connection: Upgrade\nUpgrade: websocket")
			withStatus(e, status)
		})
	}
}
