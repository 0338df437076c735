// Package http1 is the invoker's HTTP/1.1 server. From gateway to function it serves about a fifth more calls than
// net/http's (see docs/design/speed.md), and it can write a refusal on an idle connection before closing it.
//
// Plain messages that have arrived whole are read here. Any other is left to net/http's parsers, and a fuzz target
// checks that the two agree.
package http1

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpguts"
)

// head is a message's first line and fields, still in its reader.
type head struct {
	first  string
	header http.Header
	size   int
	// length is the Content-Length, or -1.
	length int64
}

// peekHead fills header, and reports false for a head that is not whole in the buffer or not plain.
func peekHead(r *bufio.Reader, header http.Header) (h head, plain bool) {
	buffered, _ := r.Peek(r.Buffered())
	end := bytes.Index(buffered, []byte("\r\n\r\n"))
	if end < 0 {
		return h, false
	}
	// The buffer stays as it came, for net/http.
	lines := append(make([]byte, 0, 1024), buffered[:end+2]...)
	fields := canonicalize(lines)
	if fields < 0 {
		return h, false
	}
	h = head{header: header, size: end + 4, length: -1}
	first, text, _ := strings.Cut(string(lines), "\r\n")
	h.first = first
	for values := make([]string, fields); text != ""; values = values[1:] {
		colon, end := strings.IndexByte(text, ':'), strings.IndexByte(text, '\r')
		name := text[:colon]
		values[0] = strings.Trim(text[colon+1:end], " \t")
		text = text[end+2:]
		switch name {
		case "Transfer-Encoding", "Connection", "Pragma":
			return h, false
		case "Content-Length":
			length, err := strconv.ParseUint(values[0], 10, 63)
			if err != nil || h.length >= 0 {
				return h, false
			}
			h.length = int64(length)
		}
		if earlier := header[name]; earlier != nil {
			header[name] = append(earlier, values[0])
		} else {
			header[name] = values[:1:1]
		}
	}
	return h, true
}

// canonicalize puts the fields' names in Go's letter case, and counts them.
// It returns -1 if a line is not a valid field.
func canonicalize(lines []byte) (fields int) {
	for i, first := 0, true; i < len(lines); i, first = i+2, false {
		start := i
		if !first {
			for upper := true; httpguts.IsTokenRune(rune(lines[i])); upper, i = lines[i] == '-', i+1 {
				if c := lines[i]; upper && 'a' <= c && c <= 'z' || !upper && 'A' <= c && c <= 'Z' {
					lines[i] ^= 'a' - 'A'
				}
			}
			fields++
			if i == start || lines[i] != ':' {
				return -1
			}
		}
		for c := lines[i]; c >= ' ' && c != 0x7f || c == '\t' && !first; c = lines[i] {
			i++
		}
		if lines[i] != '\r' || lines[i+1] != '\n' {
			return -1
		}
	}
	return fields
}

// readPlainRequest fills in request, but for its URL, and reports whether it has read one.
// It reuses the request's Header.
func readPlainRequest(r *bufio.Reader, request *http.Request) bool {
	clear(request.Header)
	h, plain := peekHead(r, request.Header)
	method, rest, _ := strings.Cut(h.first, " ")
	target, protocol, _ := strings.Cut(rest, " ")
	if !plain || protocol != "HTTP/1.1" || !httpguts.ValidHeaderFieldName(method) || !strings.HasPrefix(target, "/") ||
		len(h.header["Host"]) != 1 {
		return false
	}
	if strings.Contains(target, "%") {
		if _, err := url.ParseRequestURI(target); err != nil {
			return false
		}
	}
	_, _ = r.Discard(h.size)
	request.Method = method
	request.RequestURI = target
	request.Host = h.header["Host"][0]
	request.Proto = protocol
	request.ProtoMajor = 1
	request.ProtoMinor = 1
	request.ContentLength = max(h.length, 0)
	request.Body = bodyOf(r, h.length)
	delete(h.header, "Host")
	return true
}

// ReadResponse is http.ReadResponse with a fast path for plain replies, whose Header is then the spare one.
func ReadResponse(r *bufio.Reader, request *http.Request, spare http.Header) (*http.Response, error) {
	if _, err := r.Peek(1); errors.Is(err, io.EOF) {
		return nil, io.ErrUnexpectedEOF
	} else if err != nil {
		return nil, err
	}
	clear(spare)
	h, plain := peekHead(r, spare)
	status, isHTTP := strings.CutPrefix(h.first, "HTTP/1.1 ")
	digits, _, _ := strings.Cut(status, " ")
	code, _ := strconv.Atoi(digits)
	if !plain || !isHTTP || len(digits) != 3 || h.length < 0 || !hasBody(request.Method, code) {
		return http.ReadResponse(r, request)
	}
	_, _ = r.Discard(h.size)
	return &http.Response{
		Status: status, StatusCode: code, Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1,
		Header: h.header, ContentLength: h.length, Body: bodyOf(r, h.length), Request: request,
	}, nil
}

func hasBody(method string, status int) bool {
	return method != http.MethodHead && status >= 200 && status != http.StatusNoContent && status != http.StatusNotModified
}

func bodyOf(r io.Reader, length int64) io.ReadCloser {
	if length <= 0 {
		return http.NoBody
	}
	return &sizedBody{io.LimitedReader{R: r, N: length}}
}

// sizedBody gives io.EOF with its last bytes.
type sizedBody struct{ rest io.LimitedReader }

func (b *sizedBody) Read(p []byte) (int, error) {
	n, err := b.rest.Read(p)
	switch {
	case b.rest.N == 0:
		return n, io.EOF
	case errors.Is(err, io.EOF):
		return n, io.ErrUnexpectedEOF
	}
	return n, err
}

func (*sizedBody) Close() error { return nil }
