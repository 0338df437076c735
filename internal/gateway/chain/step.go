package chain

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"tappet/internal/protocol/wire"
	"tappet/internal/scheduling/schedule"
	"tappet/internal/spec"
)

var bodyHeaders = []string{"Content-Type", "Content-Encoding", "Content-Language"}

func onlyBodyHeaders(header http.Header) http.Header {
	kept := header.Clone()
	maps.DeleteFunc(kept, func(name string, _ []string) bool { return !slices.Contains(bodyHeaders, name) })
	return kept
}

// send makes a request once: Go's transport repeats none whose body it cannot rewind.
func (c *call) send(ctx context.Context, function, tag string, in message, ours http.Header) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, in.method,
		"http://gateway"+wire.FunctionPrefix+function+in.path, io.NopCloser(bytes.NewReader(in.body)))
	if err != nil {
		return nil, err
	}
	request.Host = c.request.Host
	request.ContentLength = int64(len(in.body))
	request.Header = c.request.Header.Clone()
	maps.DeleteFunc(request.Header, func(name string, _ []string) bool {
		return spec.ReservedHeader(name) || slices.Contains(bodyHeaders, name) || name == "Accept-Encoding" ||
			name == "Expect" ||
			strings.EqualFold(name, wire.TagHeader)
	})
	c.passOnCaller(request.Header)
	maps.Copy(request.Header, in.header)
	maps.Copy(request.Header, ours)
	if tag != "" {
		request.Header.Set(wire.TagHeader, tag)
		request.Header.Set(wire.NamedTagHeader, tag)
	}
	return c.transport.RoundTrip(request)
}

// passOnCaller tells a step who called the chain, and by what path.
func (c *call) passOnCaller(header http.Header) {
	for _, name := range []string{wire.ClientHeader, wire.KeyNameHeader, wire.SubjectHeader, wire.OuterPrefixHeader} {
		if value := c.request.Header.Get(name); value != "" {
			header.Set(name, value)
		}
	}
	chain, _, _ := wire.SplitTarget(c.request.RequestURI)
	header.Set(wire.ChainHeader, chain)
	header.Set(wire.PrefixHeader, wire.Prefix(c.request.Header.Get(wire.PrefixHeader), chain)+"/")
}

func (c *call) step(ctx context.Context, function string, in message, at position) (message, error) {
	if c.catalog.Scheduling.Prepare != schedule.PrepareNone {
		for _, next := range at.next {
			go c.prepare(ctx, next, c.expected(c.catalog, [][]string{{function}}), at.after)
		}
	}
	ours := http.Header{}
	ours.Set(wire.StepHeader, strconv.FormatInt(at.after.Microseconds(), 10))
	began := time.Now()
	c.sent.Add(1)
	response, err := c.sendThroughChanges(ctx, function, at, in, ours)
	if err != nil {
		return message{}, broken(ctx, function, err)
	}
	defer response.Body.Close()
	visit := visitOf(function, response.Header)
	if response.StatusCode >= 300 && (!at.last || response.StatusCode >= 400) {
		c.note(visit, began)
		return message{}, c.refusedOrFailed(function, response)
	}
	if at.last {
		c.note(visit, began)
		return message{}, c.stream(response)
	}
	body, err := c.hold(response.Body)
	c.note(visit, began)
	if err != nil {
		return message{}, broken(ctx, function, err)
	}
	return message{http.MethodPost, "/" + c.query, onlyBodyHeaders(response.Header), body}, nil
}

// prepare has a worker make an instance ready for a step that should begin after lead. The function is not called.
func (c *call) prepare(ctx context.Context, next upcoming, lead, after time.Duration) {
	ours := http.Header{}
	ours.Set(wire.StepHeader, strconv.FormatInt(after.Microseconds(), 10))
	ours.Set(wire.PrepareHeader, strconv.FormatInt(lead.Microseconds(), 10))
	ours.Set(wire.PinsHeader, cmp.Or(c.ownPins, noPins))
	response, err := c.send(ctx, next.function, next.tag, message{method: http.MethodPost, path: "/" + c.query}, ours)
	if err == nil {
		_ = response.Body.Close()
	}
}

func broken(ctx context.Context, function string, err error) error {
	switch {
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return &stepError{function, wire.Timeout.Status, wire.Timeout.Code, "the chain's timeout passed"}
	case errors.Is(err, errTooLarge):
		return &stepError{function, wire.TooLarge.Status, wire.TooLarge.Code, "its reply is larger than the max_body setting"}
	}
	return &stepError{function, wire.ConnectionLost.Status, wire.ConnectionLost.Code, err.Error()}
}

func (c *call) refusedOrFailed(function string, response *http.Response) error {
	text, _ := io.ReadAll(io.LimitReader(response.Body, 2000))
	failed := &stepError{
		function, response.StatusCode, response.Header.Get(wire.ErrorHeader), fmt.Sprintf("it answered %d: %s",
			response.StatusCode, bytes.TrimSpace(text)),
	}
	var own wire.ErrorBody
	if failed.code != "" && json.Unmarshal(text, &own) == nil {
		failed.message = own.Message
	}
	if failed.code != "" && failed.status != http.StatusBadGateway && failed.status != http.StatusGatewayTimeout &&
		!c.catalog.Functions[function].Idempotent {
		c.sent.Add(-1)
	}
	return failed
}

func (c *call) writeHead(status int) {
	c.w.Header().Set(wire.StepsHeader, c.describeVisits())
	c.w.WriteHeader(status)
}

func (c *call) stream(response *http.Response) error {
	maps.Copy(c.w.Header(), response.Header)
	c.w.Header().Del(wire.WaitedHeader)
	if response.Header["Content-Type"] == nil {
		c.w.Header()["Content-Type"] = nil
	}
	c.writeHead(response.StatusCode)
	caller := http.NewResponseController(c.w)
	buffer := make([]byte, 16<<10)
	for {
		n, err := response.Body.Read(buffer)
		if _, writeErr := c.w.Write(buffer[:n]); writeErr != nil && n > 0 {
			return writeErr
		}
		if errors.Is(err, io.EOF) {
			for name, values := range response.Trailer {
				c.w.Header()[http.TrailerPrefix+name] = values
			}
			return nil
		}
		if err = errors.Join(err, caller.Flush()); err != nil {
			return err
		}
	}
}
