package quota

import (
	"cmp"
	"fmt"
	"net"
	"strings"

	extprocv3 "github.com/envoyproxy/go-control-plane/envoy/service/ext_proc/v3"
	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"

	"tappet/internal/gateway/extproc"
	"tappet/internal/protocol/node"
	"tappet/internal/protocol/wire"
)

// Register adds the service that Envoy asks.
func (c *Counter) Register(server *grpc.Server) {
	extprocv3.RegisterExternalProcessorServer(server, processor{counter: c})
}

type processor struct {
	extprocv3.UnimplementedExternalProcessorServer
	counter *Counter
}

func (p processor) Process(stream extprocv3.ExternalProcessor_ProcessServer) error {
	request, err := stream.Recv()
	if err != nil {
		return err
	}
	header := extproc.Header(request)
	who := caller{key: header.Get(wire.KeyNameHeader), subject: header.Get(wire.SubjectHeader)}
	if who == (caller{}) {
		who.address = cmp.Or(header.Get(wire.ClientHeader), peerOf(request))
	}
	limit := wire.Number(strings.Join(metadata.ValueFromIncomingContext(stream.Context(), node.QuotaKey), ""))
	if !p.counter.enter(stream.Context(), who, int(limit)) {
		message := fmt.Sprintf("the caller has as many calls under way as calls_per_caller allows, which is %d", limit)
		return stream.Send(extproc.Fail(wire.RateLimited, message))
	}
	defer p.counter.leave(who)
	if err := stream.Send(extproc.Proceed(nil)); err != nil {
		return err
	}
	// This returns with the reply's trailers, or when the call has ended. Ending the stream lets either go on.
	_, _ = stream.Recv()
	return nil
}

func peerOf(request *extprocv3.ProcessingRequest) (host string) {
	// The one namespace has the filter's name.
	for _, attributes := range request.GetAttributes() {
		host, _, _ = net.SplitHostPort(attributes.GetFields()[node.PeerAttribute].GetStringValue())
	}
	return host
}
