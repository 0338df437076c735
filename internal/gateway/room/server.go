package room

import (
	"context"
	"time"

	extprocv3 "github.com/envoyproxy/go-control-plane/envoy/service/ext_proc/v3"
	"google.golang.org/grpc"

	"tappet/internal/gateway/extproc"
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
	// Envoy may end only its own half of the stream when the caller hangs up.
	ctx, hangUp := context.WithCancel(stream.Context())
	defer hangUp()
	go func() {
		_, _ = stream.Recv()
		hangUp()
	}()
	header := extproc.Header(request)
	c := readCall(header, time.Now())
	v := p.room.hold(ctx, c)
	switch v.outcome {
	case hungUp:
		return ctx.Err()
	case placed:
		headers := hopHeaders(v.place)
		headers[wire.TicketHeader] = v.ticket
		return stream.Send(extproc.Proceed(headers))
	case replanned:
		return stream.Send(extproc.Refuse(string(replanned)))
	}
	failure := extproc.Fail(wire.NoWorker, v.message)
	if c.background {
		extproc.AddHeader(failure, wire.RanOnHeader, header.Get(wire.RanHeader))
	}
	return stream.Send(failure)
}
