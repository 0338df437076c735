package api

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"sync/atomic"

	"tappet/internal/protocol/admin"
	"tappet/internal/spec"
	"tappet/internal/store"
)

func releaseRoutes(plane Plane) []Route {
	history := Answer(func(r *http.Request) (any, error) {
		entries, err := plane.History(r.Context())
		for i, entry := range entries {
			entries[i] = entrySeenBy(r, entry)
		}
		return entries, err
	})
	release := Answer(func(r *http.Request) (any, error) {
		version, err := strconv.ParseInt(r.PathValue("version"), 10, 64)
		if err != nil {
			return nil, Invalid(errors.New("a version is a whole number"))
		}
		release, err := plane.Release(r.Context(), version)
		if principal, _ := PrincipalOf(r.Context()); principal.Project != "" {
			release = store.Release{Entry: entrySeenBy(r, release.Entry), Content: release.SeenBy(principal.Project)}
		}
		return release, err
	})
	return []Route{
		{"GET /v1/releases", ToRead, history},
		{"GET /v1/releases/{version}", ToRead, release},
		{"POST /v1/releases", toDeploy, applyHandler(plane)},
	}
}

// entrySeenBy tells of another project's version only that it is there, and which invariants it was forced against.
func entrySeenBy(r *http.Request, e store.Entry) store.Entry {
	if principal, _ := PrincipalOf(r.Context()); principal.Sees(e.Project) {
		return e
	}
	return store.Entry{Version: e.Version, Time: e.Time, Project: e.Project, Broke: e.Broke}
}

// sentApply is an Apply whose functions are still text.
type sentApply struct {
	admin.Apply
	Content struct {
		spec.Content
		Functions json.RawMessage `json:"functions"`
	} `json:"content"`
}

// releaseRoute stores releases. It decodes the functions only if they differ from its last request's:
// most changes are to the script, and most bytes are the functions'.
type releaseRoute struct {
	plane Plane
	last  atomic.Pointer[decodedFunctions]
}

type decodedFunctions struct {
	text      json.RawMessage
	functions map[string]spec.Function
}

func applyHandler(plane Plane) http.Handler {
	route := &releaseRoute{plane: plane}
	return Answer(func(r *http.Request) (any, error) {
		const mostPreallocated = 4 << 20
		body := bytes.NewBuffer(make([]byte, 0, min(max(r.ContentLength, 0), mostPreallocated)+bytes.MinRead))
		if _, err := body.ReadFrom(http.MaxBytesReader(nil, r.Body, maxRequest)); err != nil {
			return nil, Invalid(fmt.Errorf("read the request: %w", err))
		}
		request, err := route.read(body.Bytes())
		if err != nil {
			return nil, err
		}
		var applied admin.Applied
		request.Attempt = r.URL.Query().Get("attempt")
		request.SkipCheck = r.URL.Query().Get("check") == "false"
		request.AskFirst = r.URL.Query().Get("ask") == "true"
		request.Warn = func(warning string) { applied.Warnings = append(applied.Warnings, warning) }
		applied.Entry, err = plane.Apply(r.Context(), request)
		return applied, err
	})
}

func (r *releaseRoute) read(body []byte) (request admin.Apply, err error) {
	if request, same := r.last.Load().readAround(body); same {
		return request, nil
	}
	var sent sentApply
	if err := decodeStrictly(bytes.NewReader(body), &sent); err != nil {
		return request, err
	}
	functions, err := r.decode(sent.Content.Functions)
	return sent.with(functions), err
}

func (s sentApply) with(functions map[string]spec.Function) admin.Apply {
	request := s.Apply
	request.Content = s.Content.Content
	request.Content.Functions = functions
	return request
}

// readAround reads a request that has these very functions, without scanning their text. A marker takes their place,
// and shows whether they stood where a request's functions belong. The receiver may be nil.
func (d *decodedFunctions) readAround(body []byte) (request admin.Apply, same bool) {
	if d == nil {
		return request, false
	}
	const key = `"functions":`
	before, rest, _ := bytes.Cut(body, []byte(key))
	after, same := bytes.CutPrefix(rest, d.text)
	if !same {
		return request, false
	}
	marker := []byte(`"` + rand.Text() + `"`)
	var sent sentApply
	err := decodeStrictly(bytes.NewReader(slices.Concat(before, []byte(key), marker, after)), &sent)
	return sent.with(d.functions), err == nil && bytes.Equal(sent.Content.Functions, marker)
}

func (r *releaseRoute) decode(text json.RawMessage) (map[string]spec.Function, error) {
	if text == nil {
		return nil, nil
	}
	if last := r.last.Load(); last != nil && bytes.Equal(last.text, text) {
		return last.functions, nil
	}
	next := &decodedFunctions{text: text}
	if err := decodeStrictly(bytes.NewReader(text), &next.functions); err != nil {
		return nil, err
	}
	r.last.Store(next)
	return next.functions, nil
}
