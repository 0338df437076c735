package differential

import (
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"tappet/internal/spec"
)

type allowance struct {
	name   string
	covers func(e *exchange, d difference) bool
}

// byDesign is every difference that Tappet may make. Each is listed in docs/reference/http.md.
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
	{"the target is normalized", func(e *exchange, d difference) bool {
		return d.part == "target" && d.through[0] == normalized(e.target)
	}},
	{"only the first 103 passes, and no 102", func(_ *exchange, d difference) bool {
		hints := slices.DeleteFunc(
			slices.Clone(d.straight),
			func(reply string) bool { return !strings.HasPrefix(reply, "103") },
		)
		return d.part == "1xx" && slices.Equal(d.through, hints[:min(len(hints), 1)])
	}},
	{"a message with no body may gain a length of 0", func(_ *exchange, d difference) bool {
		return d.header() == "content-length" && d.straight == nil && d.through[0] == "0"
	}},
	{"a 304 loses its length", func(e *exchange, d difference) bool {
		return d.side == "client" && d.header() == "content-length" && e.reply.Status == 304 && d.through == nil
	}},
	{"Pragma: no-cache is repeated as Cache-Control", func(e *exchange, d difference) bool {
		return d.header() == "cache-control" && d.straight == nil && d.through[0] == "no-cache" &&
			slices.ContainsFunc(e.reply.Header, func(f field) bool { return f.Name == "Pragma" })
	}},
	{"a gRPC deadline counts the time spent", func(e *exchange, d difference) bool {
		return d.header() == "grpc-timeout" && d.through != nil &&
			slices.ContainsFunc(e.header, func(f field) bool { return f.Value == "application/grpc" })
	}},
	{"a call in HTTP/2 that waits loses trailers that it has not announced", func(e *exchange, d difference) bool {
		announced := slices.ContainsFunc(e.header, func(f field) bool { return f.Name == "Trailer" })
		return d.side == "server" && strings.HasPrefix(d.part, "trailer ") && e.protocol == h2 && e.waits && !announced
	}},
}

// refusal is a request that a server takes, and for which Tappet gives one of its errors.
type refusal struct {
	name string
	// cause is part of the error's message.
	cause  string
	covers func(e *exchange) bool
}

// refusals are limits of Envoy's that no setting lifts, and one of ours.
var refusals = []refusal{
	{"raw bytes in an HTTP/1 target", "percent-encoded", func(e *exchange) bool {
		return e.protocol != h2 && strings.ContainsFunc(e.target, func(r rune) bool { return r > '~' })
	}},
	{"%00 in a path", "path_normalization", func(e *exchange) bool { return strings.Contains(e.target, "%00") }},
	{"QUERY with no type", "content_type", func(e *exchange) bool { return e.method == "QUERY" && e.body == nil }},
	{
		"ten names in Connection",
		"connection_header",
		func(e *exchange) bool { return listedInConnection(e.header, "X-9") },
	},
	{"over 190 headers in a reply", "too many", func(e *exchange) bool { return len(e.reply.Header) > 190 }},
}

var (
	unreserved = regexp.MustCompile(`%(?i:2[DE]|3\d|[46][1-9A-F]|[57][0-9A]|5F|7E)`)
	dotSegment = regexp.MustCompile(`/\.(;[^/]*)?/|/[^/]+/\.\./`)
)

// normalized decodes what needs no escape, escapes what a path may not hold, and resolves dot segments.
func normalized(target string) string {
	escape := func(text, also string) string {
		var escaped strings.Builder
		for _, b := range []byte(text) {
			if b > '~' || strings.IndexByte(also, b) >= 0 {
				fmt.Fprintf(&escaped, "%%%02X", b)
			} else {
				escaped.WriteByte(b)
			}
		}
		return escaped.String()
	}
	path, _, _ := strings.Cut(target, "?")
	query := target[len(path):]
	path = unreserved.ReplaceAllStringFunc(path, func(escaped string) string {
		plain, _ := url.PathUnescape(escaped)
		return plain
	})
	path = dotSegment.ReplaceAllString(strings.ReplaceAll(path, `\`, "/"), "/")
	return escape(path, "|{}^\"`<>") + escape(query, "")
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
