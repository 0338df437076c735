package room

import (
	"context"
	"encoding/json"
	"net/http"
	"time"

	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	extprocv3 "github.com/envoyproxy/go-control-plane/envoy/service/ext_proc/v3"
	typev3 "github.com/envoyproxy/go-control-plane/envoy/type/v3"
	"google.golang.org/grpc"

	"tappet/internal/protocol/node"
	"tappet/internal/protocol/wire"
)

// Register adds the service that Envoy asks.
func (r *Room) Register(server *grpc.Server) {
	extprocv3.RegisterExternalProcessorServer(server, processor{room: r})
}

type processor struct {
	extprocv3.UnimplementedExternalProcessorServer
	room *Room
}

func (p processor) Process(stream extprocv3.ExternalProcessor_ProcessServer) error {
	request, err := stream.Recv()
	if err != nil {
		return err
	}
	header := http.Header{}
	for _, field := range request.GetRequestHeaders().GetHeaders().GetHeaders() {
		header.Add(field.GetKey(), string(field.GetRawValue()))
	}
	// Envoy may end only its own half of the stream when the caller hangs up.
	ctx, hangUp := context.WithCancel(stream.Context())
	defer hangUp()
	go func() {
		_, _ = stream.Recv()
		hangUp()
	}()
	v := p.room.hold(ctx, readCall(header, time.Now()))
	switch v.outcome {
	case hungUp:
		return ctx.Err()
	case placed:
		return stream.Send(sendOn(v))
	case replanned:
		return stream.Send(answer(map[string]string{wire.RefusedHeader: string(replanned)}, nil))
	}
	// Strings always encode.
	body, _ := json.Marshal(wire.ErrorBody{Error: wire.NoWorker.Code, Message: v.message})
	return stream.Send(answer(map[string]string{
		wire.ErrorHeader: wire.NoWorker.Code, "content-type": "application/json", "retry-after": "1",
	}, body))
}

func sendOn(v verdict) *extprocv3.ProcessingResponse {
	headers := hopHeaders(v.place)
	headers[wire.TicketHeader] = v.ticket
	return &extprocv3.ProcessingResponse{Response: &extprocv3.ProcessingResponse_RequestHeaders{
		RequestHeaders: &extprocv3.HeadersResponse{Response: &extprocv3.CommonResponse{HeaderMutation: setting(headers)}},
	}}
}

func answer(headers map[string]string, body []byte) *extprocv3.ProcessingResponse {
	return &extprocv3.ProcessingResponse{Response: &extprocv3.ProcessingResponse_ImmediateResponse{
		ImmediateResponse: &extprocv3.ImmediateResponse{
			Status:  &typev3.HttpStatus{Code: typev3.StatusCode_ServiceUnavailable},
			Headers: setting(headers),
			Body:    body,
			Details: node.RoomDetails,
		},
	}}
}

func setting(headers map[string]string) *extprocv3.HeaderMutation {
	mutation := new(extprocv3.HeaderMutation)
	for name, value := range headers {
		mutation.SetHeaders = append(mutation.SetHeaders, &corev3.HeaderValueOption{
			Header:       &corev3.HeaderValue{Key: name, RawValue: []byte(value)},
			AppendAction: corev3.HeaderValueOption_OVERWRITE_IF_EXISTS_OR_ADD,
		})
	}
	return mutation
}
