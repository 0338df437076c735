package api

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"sync/atomic"

	"tappet/internal/protocol/admin"
	"tappet/internal/spec"
	"tappet/internal/store"
)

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

func applyHandler(plane Plane) http.Handler { return posted((&releaseRoute{plane: plane}).apply) }

func (r *releaseRoute) apply(ctx context.Context, sent sentApply) (entry store.Entry, err error) {
	request := sent.Apply
	request.Content = sent.Content.Content
	if request.Content.Functions, err = r.decode(sent.Content.Functions); err != nil {
		return entry, err
	}
	return r.plane.Apply(ctx, request)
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
