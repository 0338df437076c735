package server

import (
	discoveryv3 "github.com/envoyproxy/go-control-plane/envoy/service/discovery/v3"

	"google.golang.org/grpc/encoding"
	"google.golang.org/grpc/mem"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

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

func (codec) Unmarshal(data mem.BufferSlice, v any) error {
	if reader, isReport := v.(*reportReader); isReport {
		text := data.MaterializeToBuffer(mem.DefaultBufferPool())
		defer text.Free()
		return reader.decode(text.ReadOnlyData())
	}
	return codecFor(v).Unmarshal(data, v)
}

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
	// The fields of a response, of a resource and of its Any.
	const (
		resourcesField                    = 2
		versionField, anyField, nameField = 1, 2, 3
		typeField, bodyField              = 1, 2
	)
	head, err := proto.Marshal(&discoveryv3.DeltaDiscoveryResponse{
		TypeUrl: response.TypeUrl, Nonce: response.Nonce, RemovedResources: response.RemovedResources,
	})
	pieces := append(make(mem.BufferSlice, 0, 1+2*len(response.Resources)), mem.SliceBuffer(head))
	for _, r := range response.Resources {
		kind, body := r.Resource.GetTypeUrl(), r.Resource.GetValue()
		anySize := fieldSize(len(kind)) + fieldSize(len(body))
		size := fieldSize(len(r.Version)) + fieldSize(len(r.Name)) + fieldSize(anySize)
		// prefix is all that comes before the body.
		prefix := openField(make([]byte, 0, fieldSize(size)-len(body)), resourcesField, size)
		prefix = append(openField(prefix, versionField, len(r.Version)), r.Version...)
		prefix = append(openField(prefix, nameField, len(r.Name)), r.Name...)
		prefix = openField(prefix, anyField, anySize)
		prefix = append(openField(prefix, typeField, len(kind)), kind...)
		prefix = openField(prefix, bodyField, len(body))
		pieces = append(pieces, mem.SliceBuffer(prefix), mem.SliceBuffer(body))
	}
	return pieces, err
}

// fieldSize is for a field whose number is low enough for a tag of one byte.
func fieldSize(length int) int { return 1 + protowire.SizeBytes(length) }

func openField(out []byte, field protowire.Number, length int) []byte {
	return protowire.AppendVarint(protowire.AppendTag(out, field, protowire.BytesType), uint64(length))
}
