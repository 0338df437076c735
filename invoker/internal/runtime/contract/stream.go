package contract

import (
	"bufio"
	"bytes"
	"encoding/base64"
	"errors"
	"io"
	"maps"
	"net/http"
	"strings"
)

// A streamed result of this type is an httpResult, then preludeEnd, then the body.
const (
	preludeType = "application/vnd.awslambda.http-integration-response"
	preludeEnd  = "\x00\x00\x00\x00\x00\x00\x00\x00"
	maxPrelude  = 1 << 20
)

// isStreamed reports whether a runtime's post is a streamed result.
// Go's runtime client does not say so, but gives any other result one of two types.
func isStreamed(post *http.Request) bool {
	kind := post.Header.Get("Content-Type")
	hasOwnType := kind != "" && kind != "application/octet-stream" && !strings.HasPrefix(kind, "application/json")
	return post.Header.Get("Lambda-Runtime-Function-Response-Mode") == "streaming" ||
		kind == preludeType || post.ContentLength < 0 && hasOwnType
}

// trailingError returns what a runtime reports at the end of its post, if the handler failed part of the way.
func trailingError(post *http.Request) (report []byte, failed bool) {
	report, _ = base64.StdEncoding.DecodeString(post.Trailer.Get("Lambda-Runtime-Function-Error-Body"))
	return report, post.Trailer.Get("Lambda-Runtime-Function-Error-Type") != ""
}

// stream is a result that is still being posted.
type stream struct {
	contentType string
	body        *bufio.Reader
}

// failure is the read error that ends a stream whose handler has failed.
type failure struct{ report []byte }

func (failure) Error() string { return "the handler failed" }

// passStream hands a post to its call as it arrives. If the caller goes, the handler still runs to its end.
func passStream(call *invocation, post *http.Request) {
	reader, writer := io.Pipe()
	go func() {
		<-call.ended
		_ = reader.Close()
	}()
	call.result <- result{stream: &stream{post.Header.Get("Content-Type"), bufio.NewReader(reader)}}
	_, err := io.Copy(writer, post.Body)
	_, _ = io.Copy(io.Discard, post.Body)
	if report, failed := trailingError(post); failed {
		err = failure{report}
	}
	_ = writer.CloseWithError(err)
}

// relay waits for the first byte, so that a handler which fails before it gets an error's status.
// After that, a failure can only be shown by breaking the reply off.
func (s *stream) relay(w http.ResponseWriter) {
	status, header, err := s.readHead()
	if failed, ok := errors.AsType[failure](err); ok {
		replyHandlerError(w, failed.report)
		return
	} else if err != nil {
		replyBadResult(w, err)
		return
	}
	maps.Copy(w.Header(), header)
	w.Header().Set("Connection", "close")
	w.Header().Del("Content-Length")
	w.Header().Del("Transfer-Encoding")
	w.WriteHeader(status)
	out := flusher{w}
	_, _ = out.Write(nil)
	if _, err := io.Copy(out, s.body); err != nil && !errors.Is(err, http.ErrBodyNotAllowed) {
		panic(http.ErrAbortHandler)
	}
}

func (s *stream) readHead() (status int, header http.Header, err error) {
	if s.contentType != preludeType {
		if _, err := s.body.Peek(1); err != nil && !errors.Is(err, io.EOF) {
			return 0, nil, err
		}
		return http.StatusOK, http.Header{"Content-Type": {s.contentType}}, nil
	}
	var prelude []byte
	for !bytes.HasSuffix(prelude, []byte(preludeEnd)) {
		b, err := s.body.ReadByte()
		switch {
		case errors.Is(err, io.EOF):
			prelude = append(prelude, preludeEnd...)
		case err != nil:
			return 0, nil, err
		case len(prelude) > maxPrelude:
			return 0, nil, errors.New("its headers do not end")
		default:
			prelude = append(prelude, b)
		}
	}
	if prelude = bytes.TrimRight(prelude, "\x00"); len(prelude) == 0 {
		return http.StatusOK, nil, nil
	}
	decoded, status, err := decodeHTTPResult(prelude)
	return status, decoded.header(), err
}

type flusher struct{ w http.ResponseWriter }

func (f flusher) Write(data []byte) (int, error) {
	n, err := f.w.Write(data)
	return n, errors.Join(err, http.NewResponseController(f.w).Flush())
}
