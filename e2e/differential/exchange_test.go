package differential

import (
	"crypto/sha256"
	"fmt"
	"strings"
)

type protocol string

const (
	http10 protocol = "HTTP/1.0"
	http11 protocol = "HTTP/1.1"
	h2     protocol = "HTTP/2"
)

var protocols = []protocol{http10, http11, h2}

// exchange is a request, and the reply that the server is to give.
type exchange struct {
	protocol protocol
	method   string
	// target is what the server should see. If bare, its first slash is left out after the function's name.
	target         string
	bare, absolute bool
	// host replaces the address that is dialled, in the Host header only. HTTP/1.0 may have none.
	host   string
	noHost bool
	header []field
	// body is nil for a request that declares none.
	body []byte
	// chunk is the size of a chunk. Zero sends a Content-Length instead.
	chunk     int
	extension string
	trailer   []field
	// awaitsContinue holds the body back until a 100 arrives.
	awaitsContinue bool
	// rewrite changes the bytes of an HTTP/1 head.
	rewrite func(head string) string
	// straightByHTTP1 is for what Go's HTTP/2 server treats in its own way, which no function is meant to see.
	straightByHTTP1 bool
	// waits says that it goes through the waiting room.
	waits bool
	reply script
}

// script tells a server how to reply.
type script struct {
	// Interim are 1xx statuses. Each is sent with a Link header.
	Interim         []int
	Status          int
	Header, Trailer []field
	// Size is the length of the body.
	Size int
	// Framing is "length", "chunked" or "close".
	Framing string
	// Early is what the server sends before it reads the request's body: "", "head" or "all".
	Early string
}

func plainExchange(p protocol) *exchange {
	return &exchange{protocol: p, method: "GET", target: "/p", reply: script{Status: 200, Size: 5, Framing: "length"}}
}

// field is a header or a trailer.
type field struct{ Name, Value octets }

// fields takes lines such as "Name: value". It drops the one space after the colon, and no other.
func fields(lines ...string) (all []field) {
	for _, line := range lines {
		colon := 1 + strings.Index(line[1:], ":")
		all = append(all, field{octets(line[:colon]), octets(strings.TrimPrefix(line[colon+1:], " "))})
	}
	return all
}

func numbered(format string, n int) (lines []string) {
	for i := range n {
		lines = append(lines, fmt.Sprintf(format, i))
	}
	return lines
}

// octets need not be UTF-8. In JSON they are Latin-1, which is how Node holds a header.
type octets string

func (o octets) MarshalText() (text []byte, _ error) {
	for _, b := range []byte(o) {
		text = append(text, string(rune(b))...)
	}
	return text, nil
}

func (o *octets) UnmarshalText(text []byte) error {
	var raw []byte
	for _, r := range string(text) {
		raw = append(raw, byte(r))
	}
	*o = octets(raw)
	return nil
}

// view is what one side saw, by part: "status", "target", "header accept" and so on.
type view map[string][]string

func (v view) add(part, value string) { v[part] = append(v[part], value) }

// addField takes "header" or "trailer". Names have no case.
func (v view) addField(section, name, value string) { v.add(section+" "+strings.ToLower(name), value) }

func (v view) first(part string) string {
	if len(v[part]) == 0 {
		return ""
	}
	return v[part][0]
}

func (v view) addBody(body []byte) {
	if len(body) <= 300 {
		v.add("body", string(body))
	} else {
		v.add("body", fmt.Sprintf("%d bytes, %.4x", len(body), sha256.Sum256(body)))
	}
}

func (v view) addError(err error) {
	if err != nil {
		v.add("error", err.Error())
	}
}

// addInterim records a 1xx reply.
func (v view) addInterim(head view) {
	v.add("1xx", strings.Join(append(head["status"], head["header link"]...), " "))
}
