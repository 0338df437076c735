package differential

import (
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"tappet/internal/spec"
)

type allowance struct {
	name   string
	covers func(e *exchange, d difference) bool
}

// byDesign is every difference that Tappet may make. A fault of the product never belongs here.
// Besides these, a view leaves out the case and order of header names, the reason phrase and the version of HTTP.
var byDesign = []allowance{
	{"x-tappet-* and x-envoy-* are Tappet's", func(_ *exchange, d difference) bool {
		return spec.ReservedHeader(d.header())
	}},
	{"the gateway says who called, in x-forwarded-*", func(_ *exchange, d difference) bool {
		return d.side == "server" && strings.HasPrefix(d.header(), "x-forwarded-")
	}},
	{"a call without an id gets one", func(_ *exchange, d difference) bool {
		return d.header() == "x-request-id" && d.straight == nil
	}},
	{"a url function gets its own Host", func(_ *exchange, d difference) bool {
		return d.side == "server" && d.header() == "host"
	}},
	{"hop-by-hop headers end at each hop", func(e *exchange, d difference) bool {
		hopByHop := []string{"connection", "keep-alive", "proxy-connection", "trailer", "transfer-encoding"}
		if d.header() == "te" {
			// gRPC servers look for this value.
			return !slices.Equal(d.straight, []string{"trailers"})
		}
		dropped := d.header() == "upgrade" && e.reply.Status != 101 ||
			listedInConnection(e.header, d.header()) || listedInConnection(e.reply.Header, d.header())
		return slices.Contains(hopByHop, d.header()) || dropped && d.through == nil
	}},
	{"the gateway answers Expect: 100-continue itself", func(_ *exchange, d difference) bool {
		return d.header() == "expect" && d.through == nil && strings.EqualFold(d.straight[0], "100-continue")
	}},
	{"a body that a hop holds whole may gain a length", func(e *exchange, d difference) bool {
		hasBody := e.body != nil
		if d.side == "client" {
			hasBody = e.method != "HEAD" && !slices.Contains([]int{101, 204, 304}, e.reply.Status)
		}
		return d.header() == "content-length" && d.straight == nil && hasBody
	}},
	{"repeated headers may be joined, but for Set-Cookie (RFC 9110, 5.3)", func(_ *exchange, d difference) bool {
		separator := ","
		if d.header() == "cookie" {
			separator = "; "
		}
		return d.header() != "" && d.header() != "set-cookie" &&
			slices.Equal(d.through, []string{strings.Join(d.straight, separator)}) && d.straight != nil
	}},
	{"HTTP/1.0 gets no 1xx (RFC 9110, 15.2)", func(e *exchange, d difference) bool {
		return d.part == "1xx" && e.protocol == http10 && d.through == nil
	}},
	{"a target in absolute form arrives as a path", func(e *exchange, d difference) bool {
		return d.part == "target" && e.absolute && d.through[0] == e.target
	}},
	{"dot segments are resolved", func(e *exchange, d difference) bool {
		target, err := url.Parse(e.target)
		return d.part == "target" && err == nil && strings.Contains(e.target, "/.") &&
			d.through[0] == new(url.URL).ResolveReference(target).String()
	}},
}

// header is the name of the header that differs, or empty for another part.
func (d difference) header() string {
	if name, ok := strings.CutPrefix(d.part, "header "); ok {
		return name
	}
	return ""
}

func listedInConnection(header []field, name string) bool {
	return name != "" && slices.ContainsFunc(header, func(f field) bool {
		return f.Name == "Connection" && httpguts.HeaderValuesContainsToken([]string{string(f.Value)}, name)
	})
}
