package simproxy

import (
	"slices"
	"sync"

	discoveryv3 "github.com/envoyproxy/go-control-plane/envoy/service/discovery/v3"
	"google.golang.org/grpc/encoding"
	grpcproto "google.golang.org/grpc/encoding/proto"
	"google.golang.org/grpc/mem"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/anypb"
)

// borrowed is a response whose bodies are slices of text. A thousand proxies that each allocated their configuration
// would keep their one process collecting garbage until the control plane took them for dead.
type borrowed struct {
	Response
	text *[]byte
}

var buffers = sync.Pool{New: func() any { return new([]byte) }}

// codec is gRPC's own, but for decoding into a borrowed.
type codec struct{ encoding.CodecV2 }

func newCodec() codec { return codec{encoding.GetCodecV2(grpcproto.Name)} }

func (codec) Unmarshal(data mem.BufferSlice, v any) error {
	// The fields that lead from a response to a resource, to its Any, and to the body.
	const resourcesField, anyField, bodyField = 2, 2, 2
	into := v.(*borrowed)
	into.text = buffers.Get().(*[]byte)
	*into.text = slices.Grow((*into.text)[:0], data.Len())[:data.Len()]
	data.CopyTo(*into.text)
	return decodeAround(*into.text, &into.Response, resourcesField, func(text []byte) error {
		r := &discoveryv3.Resource{}
		into.Resources = append(into.Resources, r)
		return decodeAround(text, r, anyField, func(text []byte) error {
			r.Resource = &anypb.Any{}
			return decodeAround(text, r.Resource, bodyField, func(body []byte) error {
				r.Resource.Value = body
				return nil
			})
		})
	})
}

// decodeAround decodes a message, but gives each value of one field to take instead.
func decodeAround(text []byte, into proto.Message, field protowire.Number, take func([]byte) error) (err error) {
	for len(text) > 0 && err == nil {
		number, kind, size := protowire.ConsumeField(text)
		switch {
		case size < 0:
			return protowire.ParseError(size)
		case number == field && kind == protowire.BytesType:
			value, _ := protowire.ConsumeBytes(text[protowire.SizeTag(number):])
			err = take(value)
		default:
			err = proto.UnmarshalOptions{Merge: true}.Unmarshal(text[:size], into)
		}
		text = text[size:]
	}
	return err
}
