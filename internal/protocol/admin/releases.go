package admin

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"sync/atomic"

	"tappet/internal/spec"
	"tappet/internal/store"
)

// sentApply is an Apply whose functions are still text.
type sentApply struct {
	Apply
	Content struct {
		spec.Content
		Functions json.RawMessage `json:"functions"`
	} `json:"content"`
}

// applyHandler decodes the functions only if they differ from the last request's.
// Most changes are to the script, and most bytes are theirs.
func applyHandler(plane Plane) http.Handler {
	type decoded struct {
		text      []byte
		functions map[string]spec.Function
	}
	var last atomic.Pointer[decoded]
	return posted(func(ctx context.Context, sent sentApply) (store.Entry, error) {
		known := last.Load()
		if known == nil || !bytes.Equal(known.text, sent.Content.Functions) {
			known = (&decoded{text: sent.Content.Functions})
			if known.text != nil {
				if err := decodeStrictly(bytes.NewReader(known.text), &known.functions); err != nil {
					return store.Entry{}, err
				}
			}
			last.Store(known)
		}
		request := sent.Apply
		request.Content = sent.Content.Content
		request.Content.Functions = known.functions
		return plane.Apply(ctx, request)
	})
}
