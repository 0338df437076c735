package differential

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

func (c *catalog) addBodies() {
	// The largest body is more than the buffers of a socket hold.
	noise := make([]byte, 8<<20)
	_, _ = rand.NewChaCha8([32]byte{byte(c.Uint32())}).Read(noise)
	post := func(e *exchange, size, chunk int) {
		e.method = "POST"
		e.body = noise[:size]
		e.chunk = chunk
	}
	const sets = setsMethod | setsBody

	for _, size := range []int{0, 1 + c.IntN(200), 32<<10 + c.IntN(64<<10), 1<<20 + c.IntN(1<<20)} {
		chunk := 1 + size/(1+c.IntN(20))
		c.kind("body", sets).add(fmt.Sprint(size, " bytes"), func(e *exchange) { post(e, size, 0) })
		c.kind("chunked body", sets).only(notHTTP10).add(fmt.Sprint(size, " bytes in chunks of ", chunk),
			func(e *exchange) { post(e, size, chunk) })
	}
	for _, method := range []string{"GET", "DELETE", "OPTIONS"} {
		unusual := c.kind("body on "+method, sets)
		for _, shape := range []struct{ size, chunk int }{{0, 0}, {9, 0}, {9, 4}} {
			if shape.chunk > 0 {
				unusual = unusual.only(notHTTP10)
			}
			unusual.add(fmt.Sprintf("%+v", shape), func(e *exchange) {
				post(e, shape.size, shape.chunk)
				e.method = method
			})
		}
	}
	c.kind("chunk extension", sets).only(onlyHTTP11).each(func(e *exchange, extension string) {
		post(e, 9, 4)
		e.extension = extension
	}, ";a", ";a=b;c=d", `;a="b; c"`)
	c.kind("spelling of the framing", sets|setsHost).only(onlyHTTP11).each(func(e *exchange, line string) {
		post(e, 9, 0)
		usual := "Content-Length: 9"
		if strings.HasPrefix(line, "Transfer") {
			e.chunk = 4
			usual = "Transfer-Encoding: chunked"
		}
		e.rewrite = func(head string) string { return strings.Replace(head, usual, line, 1) }
	}, "Transfer-Encoding: Chunked", "content-length: 9")

	for _, size := range []int{0, 9} {
		name := fmt.Sprint("after ", size, " bytes")
		c.kind("declared request trailers", sets).only(notHTTP10).add(name, func(e *exchange) {
			post(e, size, 4)
			withHeader(e, "Trailer: X-Sum, X-More")
			e.trailer = fields("X-Sum: 1", "X-More: a", "X-More: b")
		})
		c.kind("undeclared request trailers", sets).only(notHTTP10).add(name, func(e *exchange) {
			post(e, size, 4)
			e.trailer = fields("X-Sum: 1")
			// Go's HTTP/2 server drops them.
			e.straightByHTTP1 = true
		})
	}
	c.kind("declared request trailers", sets).only(notHTTP10).add("that never come", func(e *exchange) {
		post(e, 9, 4)
		withHeader(e, "Trailer: X-Sum")
	})

	expect := c.kind("Expect", sets|setsInterim).only(notHTTP10)
	for _, shape := range []struct{ size, chunk int }{{9, 0}, {9, 4}, {2 << 20, 0}} {
		expect.add(fmt.Sprintf("100-continue %+v", shape), func(e *exchange) {
			post(e, shape.size, shape.chunk)
			withHeader(e, "Expect: 100-continue")
			e.awaitsContinue = true
		})
	}
	expect.only(onlyHTTP11).add("100-Continue", func(e *exchange) {
		post(e, 9, 0)
		withHeader(e, "Expect: 100-Continue")
		e.awaitsContinue = true
	})

	// On a connection that is to close, a server itself stops reading once it has answered.
	early := c.kind("answer before the body is read", sets|setsConnection|setsStatus|setsInterim|setsReplyBody)
	early.only(notHTTP10).each(func(e *exchange, part string) {
		post(e, len(noise), 0)
		e.reply.Early = part
	}, "head", "all")
}
