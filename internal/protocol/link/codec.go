package link

import (
	"bytes"
	"encoding/json"

	"google.golang.org/grpc/mem"
)

// Codec is gRPC's codec for this package's messages. Clients and the server name it, so it is registered nowhere.
type Codec struct{}

// Name is the content subtype.
func (Codec) Name() string { return "json" }

// Marshal splices a DesiredState's encoded catalog in, so that thousands of streams share one copy of it.
func (Codec) Marshal(v any) (mem.BufferSlice, error) {
	if chunk, isChunk := v.(*Chunk); isChunk {
		return mem.BufferSlice{mem.SliceBuffer(*chunk)}, nil
	}
	text, err := json.Marshal(v)
	desired, isDesired := v.(*DesiredState)
	if err != nil || !isDesired || desired.EncodedCatalog == nil {
		return mem.BufferSlice{mem.SliceBuffer(text)}, err
	}
	opening := append(bytes.TrimSuffix(text, []byte("}")), `,"catalog":`...)
	return mem.BufferSlice{mem.SliceBuffer(opening), mem.SliceBuffer(desired.EncodedCatalog), mem.SliceBuffer("}")}, nil
}

// Unmarshal ignores unknown fields, which a later release may add. Features guard those that must not be ignored.
func (Codec) Unmarshal(data mem.BufferSlice, v any) error {
	if chunk, isChunk := v.(*Chunk); isChunk {
		*chunk = data.Materialize()
		return nil
	}
	return json.Unmarshal(data.Materialize(), v)
}
