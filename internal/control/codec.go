package control

import (
	"errors"

	discoveryv3 "github.com/envoyproxy/go-control-plane/envoy/service/discovery/v3"
	"google.golang.org/grpc/encoding"
	"google.golang.org/grpc/mem"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/anypb"
)

// codec is protobuf for proxies and JSON for members. It sends a resource's body without copying it,
// since a thousand proxies that connect at once would otherwise each hold all of their configuration here.
type codec struct{}

func (codec) Name() string { return "proto" }

func codecFor(v any) encoding.CodecV2 {
	if _, isProto := v.(proto.Message); isProto {
		return encoding.GetCodecV2("proto")
	}
	return encoding.GetCodecV2("json")
}

func (codec) Unmarshal(data mem.BufferSlice, v any) error { return codecFor(v).Unmarshal(data, v) }

func (codec) Marshal(v any) (mem.BufferSlice, error) {
	response, isResponse := v.(*discoveryv3.DeltaDiscoveryResponse)
	if !isResponse {
		return codecFor(v).Marshal(v)
	}
	// The fields that lead from a response to a resource, to its Any, and to the body.
	const resourcesField, anyField, bodyField = 2, 2, 2
	rest, err := proto.Marshal(&discoveryv3.DeltaDiscoveryResponse{
		TypeUrl: response.TypeUrl, Nonce: response.Nonce, RemovedResources: response.RemovedResources,
	})
	pieces := append(make(mem.BufferSlice, 0, 1+2*len(response.Resources)), mem.SliceBuffer(rest))
	for _, r := range response.Resources {
		body := r.Resource.GetValue()
		var opening []byte
		for _, level := range []struct {
			fields proto.Message
			next   protowire.Number
		}{{&anypb.Any{TypeUrl: r.Resource.GetTypeUrl()}, bodyField}, {
			&discoveryv3.Resource{Name: r.Name, Version: r.Version}, anyField,
		}, {nil, resourcesField}} {
			fields, fieldsErr := proto.Marshal(level.fields)
			fields = protowire.AppendVarint(protowire.AppendTag(fields, level.next, protowire.BytesType),
				uint64(len(opening)+len(body)))
			opening, err = append(fields, opening...), errors.Join(err, fieldsErr)
		}
		pieces = append(pieces, mem.SliceBuffer(opening), mem.SliceBuffer(body))
	}
	return pieces, err
}
