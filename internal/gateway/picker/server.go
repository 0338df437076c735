package picker

import (
	"strconv"
	"strings"

	filterv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/ext_proc/v3"
	extprocv3 "github.com/envoyproxy/go-control-plane/envoy/service/ext_proc/v3"
	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/types/known/structpb"

	"tappet/internal/protocol/node"
	"tappet/internal/protocol/wire"
	"tappet/internal/scheduling/costs"
)

// Register adds the service that Envoy asks.
func (p *Picker) Register(server *grpc.Server) {
	extprocv3.RegisterExternalProcessorServer(server, processor{picker: p})
}

type processor struct {
	extprocv3.UnimplementedExternalProcessorServer
	picker *Picker
}

func (p processor) Process(stream extprocv3.ExternalProcessor_ProcessServer) error {
	request, err := stream.Recv()
	if err != nil {
		return err
	}
	call := costs.Call{Header: func(name string) (values []string) {
		for _, header := range request.GetRequestHeaders().GetHeaders().GetHeaders() {
			if strings.EqualFold(header.GetKey(), name) {
				values = append(values, string(header.GetRawValue()))
			}
		}
		return values
	}}
	name, rest, _ := wire.SplitTarget(strings.Join(call.Header(":path"), ""))
	_, call.Query, _ = strings.Cut(rest, "?")
	function := p.picker.listedAs(name)

	// Envoy clears its choice of route only for an answer that also changes headers.
	common := &extprocv3.CommonResponse{HeaderMutation: &extprocv3.HeaderMutation{RemoveHeaders: []string{node.PickKey}}}
	answer := &extprocv3.ProcessingResponse{
		Response: &extprocv3.ProcessingResponse_RequestHeaders{RequestHeaders: &extprocv3.HeadersResponse{Response: common}},
	}
	size, _ := strconv.Atoi(strings.Join(call.Header("content-length"), ""))
	if model := p.picker.costs(); size > 0 && size <= costs.MaxBody && model != nil && model.ReadsBody(function) {
		if call.Body, err = askForBody(stream); err != nil {
			return err
		}
		answer.Response = &extprocv3.ProcessingResponse_RequestBody{RequestBody: &extprocv3.BodyResponse{Response: common}}
	}
	id := strings.Join(metadata.ValueFromIncomingContext(stream.Context(), node.PickKey), "")
	if units := p.picker.units(id, function, call); units != nil {
		answer.DynamicMetadata = groupsOf(units)
	}
	return stream.Send(answer)
}

func askForBody(stream extprocv3.ExternalProcessor_ProcessServer) ([]byte, error) {
	if err := stream.Send(&extprocv3.ProcessingResponse{
		Response: &extprocv3.ProcessingResponse_RequestHeaders{RequestHeaders: &extprocv3.HeadersResponse{}},
		ModeOverride: &filterv3.ProcessingMode{
			RequestBodyMode: filterv3.ProcessingMode_BUFFERED, ResponseHeaderMode: filterv3.ProcessingMode_SKIP,
		},
	}); err != nil {
		return nil, err
	}
	request, err := stream.Recv()
	return request.GetRequestBody().GetBody(), err
}

func groupsOf(units []int) *structpb.Struct {
	object := func(key string, value *structpb.Value) *structpb.Value {
		return structpb.NewStructValue(&structpb.Struct{Fields: map[string]*structpb.Value{key: value}})
	}
	groups := &structpb.ListValue{}
	for _, second := range []bool{false, true} {
		for _, unit := range units {
			groups.Values = append(groups.Values, object("name", structpb.NewStringValue(node.Group(unit, second))))
		}
	}
	groups.Values = append(groups.Values, object("name", structpb.NewStringValue(node.LastGroup)))
	return object(node.PickMetadata, object("priority_groups", structpb.NewListValue(groups))).GetStructValue()
}
