package link

import (
	"encoding/json"

	"google.golang.org/grpc/encoding"
	"google.golang.org/grpc/mem"
)

type codec struct{}

func init() { encoding.RegisterCodecV2(codec{}) }

func (codec) Name() string { return "json" }

func (codec) Marshal(v any) (mem.BufferSlice, error) {
	text, err := json.Marshal(v)
	if desired, ok := v.(*DesiredState); ok && err == nil && desired.EncodedCatalog != nil {
		opening := append(text[:len(text)-1], `,"catalog":`...)
		return mem.BufferSlice{mem.SliceBuffer(opening), mem.SliceBuffer(desired.EncodedCatalog), mem.SliceBuffer("}")}, nil
	}
	return mem.BufferSlice{mem.SliceBuffer(text)}, err
}

func (codec) Unmarshal(data mem.BufferSlice, v any) error {
	return json.Unmarshal(data.Materialize(), v)
}
