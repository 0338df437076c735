package http1

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
)

func buffered(text string) *bufio.Reader {
	r := bufio.NewReader(strings.NewReader(text))
	_, _ = r.Peek(1)
	return r
}

// rest is a body, how it ended, and what follows it.
func rest(body io.Reader, r io.Reader) string {
	text, err := io.ReadAll(body)
	after, _ := io.ReadAll(r)
	return fmt.Sprintf("%q %v %q", text, err, after)
}

var fieldSeeds = []string{
	"",
	"content-length: 2\r\n",
	"Content-Length: 9\r\n",
	"content-length: 2\r\ncontent-length: 3\r\n",
	"content-length: +2\r\n",
	"content-length:\r\n",
	"transfer-encoding: chunked\r\ncontent-length: 2\r\n",
	"content-length: 2\r\nx-a-B:  one \t\r\nX-A-b:\r\nx_c: \xff\r\n",
	"a: b\r\n c\r\n",
	"a b: c\r\n",
	": a\r\n",
	"a: b\nc: d\r\n",
	"a: b\rc: d\r\n",
	"a: \x00\r\n",
	"connection: close\r\ncontent-length: 0\r\n",
	"host: again\r\n",
	"pragma: no-cache\r\n",
	"trailer: a\r\ncontent-length: 1\r\n",
}

func FuzzRequestsAreReadAsNetHTTPDoes(f *testing.F) {
	for _, first := range []string{
		"POST /a?b=%20 HTTP/1.1", "GET /%zz HTTP/1.1", "GET / HTTP/1.0", "CONNECT //a HTTP/1.1", "GET http://a/ HTTP/1.1", " / HTTP/1.1",
	} {
		for _, fields := range fieldSeeds {
			f.Add(first + "\r\nhost: h\r\n" + fields + "\r\nbody")
		}
	}
	describe := func(request *http.Request, r io.Reader) string {
		return fmt.Sprintf("%q %q %q %q %d %v %s", request.Method,
			request.RequestURI, request.Host, request.Header, request.ContentLength, request.Close, rest(request.Body, r))
	}
	f.Fuzz(func(t *testing.T, text string) {
		ours, theirs, got := buffered(text), buffered(text), &http.Request{Header: http.Header{}}
		want, wantErr := http.ReadRequest(theirs)
		var err error
		if !readPlainRequest(ours, got) {
			got, err = http.ReadRequest(ours)
		}
		if (err == nil) != (wantErr == nil) {
			t.Fatalf("got %v, want %v", err, wantErr)
		}
		if err == nil {
			if got, want := describe(got, ours), describe(want, theirs); got != want {
				t.Fatalf("got  %s\nwant %s", got, want)
			}
		}
	})
}

func FuzzResponsesAreReadAsNetHTTPDoes(f *testing.F) {
	for _, first := range []string{
		"HTTP/1.1 200 OK", "HTTP/1.1 204", "HTTP/1.1 100 Continue", "HTTP/1.0 200 OK", "HTTP/1.1 +20 A", "HTTP/1.1  200 OK",
	} {
		for i, fields := range fieldSeeds {
			f.Add(first+"\r\n"+fields+"\r\nbody", i%5 == 4)
		}
	}
	describe := func(response *http.Response, r io.Reader) string {
		return fmt.Sprintf("%q %d %q %d %v %s", response.Status,
			response.StatusCode, response.Header, response.ContentLength, response.Close, rest(response.Body, r))
	}
	f.Fuzz(func(t *testing.T, text string, toHead bool) {
		request := &http.Request{Method: map[bool]string{true: http.MethodHead}[toHead]}
		ours, theirs := buffered(text), buffered(text)
		got, err := ReadResponse(ours, request, http.Header{"Stale": {"x"}}) //nolint:bodyclose // It is read from a string.
		want, wantErr := http.ReadResponse(theirs, request)                  //nolint:bodyclose // The same.
		if (err == nil) != (wantErr == nil) {
			t.Fatalf("got %v, want %v", err, wantErr)
		}
		if err == nil {
			if got, want := describe(got, ours), describe(want, theirs); got != want {
				t.Fatalf("got  %s\nwant %s", got, want)
			}
		}
	})
}

func TestWhatEnvoySendsIsPlain(t *testing.T) {
	if !readPlainRequest(
		buffered("POST /function/f?a=%20 HTTP/1.1\r\nhost: h\r\nx-tappet-offer: worker=a\r\ncontent-length: 0\r\n\r\n"),
		&http.Request{Header: http.Header{}},
	) {
		t.Error("it was left to net/http")
	}
}
