package server

import (
	"errors"

	discoveryv3 "github.com/envoyproxy/go-control-plane/envoy/service/discovery/v3"

	"google.golang.org/grpc/encoding"
	"google.golang.org/grpc/mem"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/anypb"

	"tappet/internal/protocol/link"
)

// codec is protobuf for Envoys, and link's JSON for members and peers, which share one port.
type codec struct{}

// Name is not sent: the server answers in the content type that it was asked in.
func (codec) Name() string { return "proto" }

func codecFor(v any) encoding.CodecV2 {
	if _, isProto := v.(proto.Message); isProto {
		return encoding.GetCodecV2("proto")
	}
	return link.Codec{}
}

func (codec) Unmarshal(data mem.BufferSlice, v any) error { return codecFor(v).Unmarshal(data, v) }

func (codec) Marshal(v any) (mem.BufferSlice, error) {
	if response, isResponse := v.(*discoveryv3.DeltaDiscoveryResponse); isResponse {
		// The sizes differ if the response has a field that marshalShared does not write.
		if pieces, err := marshalShared(response); err == nil && pieces.Len() == proto.Size(response) {
			return pieces, nil
		}
	}
	return codecFor(v).Marshal(v)
}

// marshalShared refers to each resource's body instead of copying it. Otherwise a thousand proxies that connect at once
// would each hold all of their configuration here.
func marshalShared(response *discoveryv3.DeltaDiscoveryResponse) (mem.BufferSlice, error) {
	// The fields that lead from a response to a resource, to its Any, and to the body.
	const resourcesField, anyField, bodyField = 2, 2, 2
	head, err := proto.Marshal(&discoveryv3.DeltaDiscoveryResponse{
		TypeUrl: response.TypeUrl, Nonce: response.Nonce, RemovedResources: response.RemovedResources,
	})
	pieces := append(make(mem.BufferSlice, 0, 1+2*len(response.Resources)), mem.SliceBuffer(head))
	for _, r := range response.Resources {
		body := r.Resource.GetValue()
		// prefix is all that comes before the body. It is built from the inside out.
		var prefix []byte
		wrap := func(siblings proto.Message, field protowire.Number) {
			outer, marshalErr := proto.Marshal(siblings)
			outer = protowire.AppendTag(outer, field, protowire.BytesType)
			outer = protowire.AppendVarint(outer, uint64(len(prefix)+len(body)))
			prefix = append(outer, prefix...)
			err = errors.Join(err, marshalErr)
		}
		wrap(&anypb.Any{TypeUrl: r.Resource.GetTypeUrl()}, bodyField)
		wrap(&discoveryv3.Resource{Name: r.Name, Version: r.Version}, anyField)
		wrap(nil, resourcesField)
		pieces = append(pieces, mem.SliceBuffer(prefix), mem.SliceBuffer(body))
	}
	return pieces, err
}
