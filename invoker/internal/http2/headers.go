package http2

import (
	"bytes"
	"net/http"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/net/http/httpguts"
	"golang.org/x/net/http2/hpack"
)

// names caches header names in another letter case.
type names map[string]string

func (n names) convert(name string, to func(string) string) string {
	const mostKept, longestKept = 200, 64
	converted, known := n[name]
	if !known {
		converted = to(name)
		if len(n) < mostKept && len(name) <= longestKept {
			n[name] = converted
		}
	}
	return converted
}

// headerMaps are a stream's. They are reused, since making and growing them is much of a small call's garbage.
type headerMaps struct{ request, reply http.Header }

var spareMaps = sync.Pool{New: func() any { return &headerMaps{http.Header{}, http.Header{}} }}

func (m *headerMaps) recycle() {
	// A map never shrinks, and a large one is slow to clear and to range over.
	const mostKept = 50
	if len(m.request) <= mostKept && len(m.reply) <= mostKept {
		clear(m.request)
		clear(m.reply)
		spareMaps.Put(m)
	}
}

func (n names) fill(header http.Header, fields []hpack.HeaderField) http.Header {
	values := make([]string, len(fields))
	for i, field := range fields {
		name := n.convert(field.Name, http.CanonicalHeaderKey)
		if earlier := header[name]; earlier != nil {
			header[name] = append(earlier, field.Value)
		} else {
			values[i] = field.Value
			header[name] = values[i : i+1 : i+1]
		}
	}
	return header
}

// encoder makes header blocks. Each is valid until the next.
type encoder struct {
	*hpack.Encoder
	block bytes.Buffer
	names names
}

func newEncoder() *encoder {
	e := &encoder{names: names{}}
	e.Encoder = hpack.NewEncoder(&e.block)
	return e
}

func (e *encoder) head(status int, header http.Header) []byte {
	e.block.Reset()
	_ = e.WriteField(hpack.HeaderField{Name: ":status", Value: strconv.Itoa(status)})
	for name, values := range header {
		e.field(name, values)
	}
	return e.block.Bytes()
}

func (e *encoder) trailers(header http.Header) []byte {
	e.block.Reset()
	for name, values := range header {
		if name, isTrailer := strings.CutPrefix(name, http.TrailerPrefix); isTrailer {
			e.field(name, values)
		}
	}
	return e.block.Bytes()
}

// field leaves out what would make the client reject the reply, and perhaps the connection with it.
func (e *encoder) field(name string, values []string) {
	if name == "Te" || !httpguts.ValidHeaderFieldName(name) {
		return
	}
	for _, value := range values {
		if httpguts.ValidHeaderFieldValue(value) {
			_ = e.WriteField(hpack.HeaderField{Name: e.names.convert(name, strings.ToLower), Value: value})
		}
	}
}
