package chain

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"unicode/utf8"

	"golang.org/x/sync/errgroup"

	"tappet/internal/protocol/wire"
	"tappet/internal/spec"
)

// call is one call of a chain.
type call struct {
	*Runner
	catalog *spec.Catalog
	// pins is the newest release that Envoy has been found to hold. All but pins come from the chain's own catalog.
	pins    atomic.Pointer[release]
	ownPins string
	request *http.Request
	w       http.ResponseWriter
	// query goes to every step, since costs may read their arguments there.
	query string
	// sent counts the steps that may have run, and holding is this call's part of Runner.held.
	sent, holding atomic.Int64

	visitsMu sync.Mutex
	visits   []visit
}

// message is a step's input.
type message struct {
	method, path string
	// header has only the bodyHeaders.
	header http.Header
	body   []byte
}

// position is where in the whole chain some steps stand.
type position struct {
	tag string
	// within names the chains around them, from the outermost, and at last the step itself.
	within []string
	// after is how long the steps after them should take, and next are the first of those.
	after time.Duration
	next  []upcoming
	// last says that the final step's reply is the caller's.
	last bool
}

type upcoming struct{ function, tag string }

func (c *call) serve(name, path string) {
	defer func() { c.held.Add(-c.holding.Load()) }()
	body, err := c.hold(c.request.Body)
	if err != nil {
		wire.BadRequest.Write(c.w, err.Error())
		return
	}
	if _, query, found := strings.Cut(path, "?"); found {
		c.query = "?" + query
	}
	first := message{c.request.Method, path, onlyBodyHeaders(c.request.Header), body}
	_, err = c.run(c.request.Context(), name, first, position{tag: c.request.Header.Get(wire.ChosenTagHeader), last: true})
	if failed := new(stepError); errors.As(err, &failed) {
		c.report(failed)
	} else if err != nil {
		panic(http.ErrAbortHandler)
	}
}

var errTooLarge = errors.New("the body is larger than the max_body setting")

// hold reads a body whole.
func (c *call) hold(r io.Reader) ([]byte, error) {
	body, err := io.ReadAll(io.LimitReader(r, c.catalog.MaxBody+1))
	c.held.Add(int64(len(body)))
	c.holding.Add(int64(len(body)))
	if int64(len(body)) > c.catalog.MaxBody {
		return nil, errTooLarge
	}
	return body, err
}

func (c *call) release(body []byte) {
	c.held.Add(-int64(len(body)))
	c.holding.Add(-int64(len(body)))
}

// run runs a function, which may itself be a chain. Its own pin replaces the tag that it inherits.
func (c *call) run(ctx context.Context, name string, in message, at position) (out message, err error) {
	definition := c.definitionOf(name)
	at.tag = cmp.Or(definition.Tag, at.tag)
	at.within = append(slices.Clip(at.within), name)
	if len(definition.Chain) == 0 {
		return c.step(ctx, name, in, at)
	}
	ctx, cancel := context.WithTimeout(ctx, definition.Timeout)
	defer cancel()
	for i, step := range definition.Chain {
		here := at
		rest := definition.Chain[i+1:]
		if len(rest) > 0 {
			here.after = at.after + c.expected(c.catalog, rest)
			here.next = c.firstOf(rest[0], at.tag)
			here.last = false
		}
		if len(step) == 1 {
			out, err = c.run(ctx, step[0], in, here)
		} else {
			out, err = c.sideBySide(ctx, step, in, here)
		}
		if err != nil {
			return out, err
		}
		if i > 0 {
			c.release(in.body)
		}
		in = out
	}
	return out, nil
}

func (c *call) definitionOf(name string) spec.Function {
	if definition, listed := c.catalog.Functions[name]; listed {
		return definition
	}
	return c.catalog.Functions[spec.AnyFunction]
}

func (c *call) firstOf(step []string, tag string) (first []upcoming) {
	for _, name := range step {
		if f := c.catalog.Functions[name]; len(f.Chain) > 0 {
			first = append(first, c.firstOf(f.Chain[0], cmp.Or(f.Tag, tag))...)
		} else if !f.OnPlatforms || f.Native() {
			first = append(first, upcoming{name, cmp.Or(f.Tag, tag)})
		}
	}
	return first
}

// sideBySide stops the other branches when one fails.
func (c *call) sideBySide(ctx context.Context, names []string, in message, at position) (message, error) {
	results := make([]any, len(names))
	branches, ctx := errgroup.WithContext(ctx)
	for i, name := range names {
		branch := position{tag: at.tag, within: at.within, after: at.after}
		if i == 0 {
			branch.next = at.next
		}
		branches.Go(func() error {
			out, err := c.run(ctx, name, in, branch)
			results[i] = asJSON(out.body)
			return err
		})
	}
	if err := branches.Wait(); err != nil {
		return message{}, err
	}
	array, err := json.Marshal(results)
	if err != nil {
		return message{}, err
	}
	c.held.Add(int64(len(array)))
	c.holding.Add(int64(len(array)))
	out := message{http.MethodPost, "/" + c.query, http.Header{"Content-Type": {"application/json"}}, array}
	if at.last {
		c.w.Header().Set("Content-Type", "application/json")
		c.writeHead(http.StatusOK)
		_, _ = c.w.Write(array)
	}
	return out, nil
}

func asJSON(body []byte) any {
	switch {
	case json.Valid(body):
		return json.RawMessage(body)
	case utf8.Valid(body):
		return string(body)
	}
	return map[string][]byte{"base64": body}
}

// stepError is the failure of a step. Code is empty if the function itself answered with the status.
type stepError struct {
	step          string
	status        int
	code, message string
}

func (e *stepError) Error() string { return fmt.Sprintf("the step %q failed: %s", e.step, e.message) }

// report passes on an error that promises that nothing ran only if that is true of the whole chain.
func (c *call) report(e *stepError) {
	failure := wire.StepFailed
	if e.code == wire.Timeout.Code || e.code != "" && c.sent.Load() == 0 {
		failure = wire.Failure{Code: e.code, Status: e.status}
	}
	c.w.Header().Set(wire.StepsHeader, c.describeVisits())
	failure.WriteBody(c.w, struct {
		wire.ErrorBody
		Step       string `json:"step"`
		StepStatus int    `json:"step_status"`
		StepError  string `json:"step_error,omitempty"`
	}{wire.ErrorBody{Error: failure.Code, Message: e.Error()}, e.step, e.status, e.code})
}
