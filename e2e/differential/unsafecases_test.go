package differential

import (
	"fmt"
	"slices"
	"strings"
)

type unsafeRequest struct{ name, request string }

// unsafeHTTP1 takes the address that CONNECT asks for.
func unsafeHTTP1(server string) []unsafeRequest {
	line := func(line string) string { return line + "\r\nHost: a.test\r\n\r\n" }
	post := func(header ...string) string {
		return "POST /function/go/p HTTP/1.1\r\nHost: a.test\r\n" + strings.Join(header, "\r\n") + "\r\n\r\n"
	}
	const chunked, chunks = "Transfer-Encoding: chunked", "1\r\na\r\n0\r\n\r\n"
	return []unsafeRequest{
		{"length and chunks", post("Content-Length: 11", chunked) + chunks},
		{"two lengths", post("Content-Length: 1", "Content-Length: 2") + "ab"},
		{"negative length", post("Content-Length: -1")},
		{"signed length", post("Content-Length: +1") + "a"},
		{"length over max_body", post("Content-Length: 17000000") + strings.Repeat("a", 17000000)},
		{"unknown coding", post("Transfer-Encoding: other") + chunks},
		{"chunked twice", post(chunked, chunked) + chunks},
		{"bad chunk size", post(chunked) + "zz\r\na\r\n0\r\n\r\n"},
		{"huge chunk size", post(chunked) + "10000000000000001\r\na\r\n0\r\n\r\n"},
		{"chunk longer than its size", post(chunked) + "1\r\nabc\r\n0\r\n\r\n"},
		{"bare LF after a chunk size", post(chunked) + "1\na\r\n0\r\n\r\n"},
		{"NUL in a trailer", post(chunked) + "1\r\na\r\n0\r\nX-A: a\x00b\r\n\r\n"},
		{"NUL in a value", post("X-A: a\x00b")},
		{"control character in a value", post("X-A: a\x01b")},
		{"space before a colon", post("Content-Length : 0")},
		{"space in a name", post("X A: b")},
		{"no name", post(": b")},
		{"no colon", post("X-A")},
		{"Connection names a header of the gateway's", post("Connection: X-Forwarded-For")},
		{"two hosts", post("Host: b.test")},
		{"no host", "GET /function/go/p HTTP/1.1\r\n\r\n"},
		{"space in the host", "GET /function/go/p HTTP/1.1\r\nHost: a b\r\n\r\n"},
		{"2000 headers", post(numbered("X-%d: v", 2000)...)},
		{"200 KiB of headers", post(numbered("X-%d: "+strings.Repeat("v", 4<<10), 50)...)},
		{"200 KiB of target", line("GET /function/go/" + strings.Repeat("a", 200<<10) + " HTTP/1.1")},
		{"fragment", line("GET /function/go/p#a HTTP/1.1")},
		{"space in the target", line("GET /function/go/a b HTTP/1.1")},
		{"tab in the query", line("GET /function/go/p?a\tb HTTP/1.1")},
		{"NUL in the target", line("GET /function/go/a\x00b HTTP/1.1")},
		{"relative target", line("GET function/go/p HTTP/1.1")},
		{"bad method", line("G(T /function/go/p HTTP/1.1")},
		{"bad version", line("GET /function/go/p HTTP/1.x")},
		{"CONNECT", "CONNECT " + server + " HTTP/1.1\r\nHost: " + server + "\r\n\r\n"},
		{"CONNECT to a path", line("CONNECT /function/go/p HTTP/1.1")},
		{"OPTIONS *", line("OPTIONS * HTTP/1.1")},
	}
}

type unsafeStream struct {
	name    string
	header  []string
	body    string
	trailer []string
	// staysOpen leaves the stream without an end, as a tunnel's is.
	staysOpen bool
	// wellFormed is false for what RFC 9113 makes a stream error. Envoy resets such a stream, and sends no reply.
	wellFormed bool
}

func unsafeHTTP2(server string) []unsafeStream {
	const method, scheme, authority, path = ":method: POST", ":scheme: http", ":authority: a.test", ":path: /function/go/p"
	post := func(header ...string) []string {
		return slices.Concat([]string{method, scheme, authority, path}, header)
	}
	to := func(target string) []string { return []string{method, scheme, authority, ":path: " + target} }
	return []unsafeStream{
		{name: "upper-case name", header: post("X-A: b")},
		{name: "space in a name", header: post("x a: b")},
		{name: "connection", header: post("connection: keep-alive")},
		{name: "transfer-encoding", header: post("transfer-encoding: chunked"), body: "0\r\n\r\n"},
		{name: "upgrade", header: post("upgrade: websocket")},
		{name: "te other than trailers", header: post("te: gzip")},
		{name: "NUL in a value", header: post("x-a: a\x00b")},
		{name: "CRLF in a value", header: post("x-a: a\r\nx-b: c")},
		{name: "body longer than its length", header: post("content-length: 1"), body: "ab"},
		{name: "body shorter than its length", header: post("content-length: 3"), body: "ab"},
		{name: "negative length", header: post("content-length: -1")},
		{
			name:       "length over max_body",
			wellFormed: true,
			header:     post("content-length: 17000000"),
			body:       strings.Repeat("a", 17000000),
		},
		{name: "pseudo-header in trailers", header: post(), body: "a", trailer: []string{path}},
		{name: "unknown pseudo-header", header: post(":other: a")},
		{name: "status", header: post(":status: 200")},
		{name: "two paths", header: post(path)},
		{name: "late pseudo-header", header: []string{method, scheme, authority, "x-a: b", path}},
		{name: "no method", header: []string{scheme, authority, path}},
		{name: "no scheme", header: []string{method, authority, path}},
		{name: "no authority", header: []string{method, scheme, path}},
		{name: "no path", header: []string{method, scheme, authority}},
		{name: "space in the method", header: []string{":method: GET /a", scheme, authority, path}},
		{name: "user in the authority", header: []string{method, scheme, ":authority: me@a.test", path}},
		{name: "empty path", header: to("")},
		{name: "relative path", header: to("function/go/p")},
		{name: "space in the query", header: to("/function/go/p?a b")},
		{name: "fragment", wellFormed: true, header: to("/function/go/p#a")},
		{name: "2000 headers", wellFormed: true, header: post(numbered("x-%d: v", 2000)...)},
		{name: "200 KiB of headers", wellFormed: true, header: post(numbered("x-%d: "+strings.Repeat("v", 4<<10), 50)...)},
		{name: "200 KiB in one header", wellFormed: true, header: post(fmt.Sprint("x-a: ", strings.Repeat("v", 200<<10)))},
		{name: "CONNECT", wellFormed: true, header: []string{":method: CONNECT", ":authority: " + server}, staysOpen: true},
		{name: "OPTIONS *", wellFormed: true, header: []string{":method: OPTIONS", scheme, authority, ":path: *"}},
	}
}
