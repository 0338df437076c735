package web

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"google.golang.org/grpc"
	testpb "google.golang.org/grpc/interop/grpc_testing"
	"google.golang.org/grpc/metadata"

	"tappet/internal/protocol/wire"
	"tappet/internal/testbed"
	"tappet/internal/testbed/grpcbed"
)

// streams is a gRPC function that records where each stream began, and when it ended.
type streams struct {
	address string
	mu      sync.Mutex
	began   []string
	open    int
	// left is the time that the last stream had until its deadline.
	left time.Duration
}

func newStreams(t *testing.T) *streams {
	s := &streams{}
	record := func(server any, stream grpc.ServerStream, _ *grpc.StreamServerInfo, handle grpc.StreamHandler) error {
		s.update(func() {
			s.began = append(s.began, metadata.ValueFromIncomingContext(stream.Context(), wire.WorkerHeader)...)
			s.open++
			deadline, _ := stream.Context().Deadline()
			s.left = time.Until(deadline)
		})
		defer s.update(func() { s.open-- })
		return handle(server, stream)
	}
	s.address = serveGRPC(t, grpcbed.NewServer(grpc.StreamInterceptor(record)))
	return s
}

func (s *streams) update(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
}

func (s *streams) state() (text string) {
	s.update(func() { text = fmt.Sprint(s.began, s.open) })
	return text
}

type duplex = testpb.TestService_FullDuplexCallClient

func ping(ctx context.Context, t *testing.T, client testpb.TestServiceClient) duplex {
	stream, err := client.FullDuplexCall(ctx)
	testbed.Must(t, err)
	// Any error comes with the reply.
	_ = stream.Send(&testpb.StreamingOutputCallRequest{ResponseParameters: []*testpb.ResponseParameters{{Size: 1}}})
	return stream
}

func pong(t *testing.T, stream duplex) {
	t.Helper()
	_, err := stream.Recv()
	testbed.Must(t, err)
}

func TestStreamsSpillAndWait(t *testing.T) {
	t.Parallel()
	for name, controllers := range map[string]string{"gateway": "", "controller": "controllers: {c: {}}"} {
		t.Run(name, func(t *testing.T) {
			function := newStreams(t)
			config := fmt.Sprintf(`{version: 1, wait: 1m, workers: {w1: {slots: 1}, w2: {slots: 1}},
  functions: {g: {url: "http://%s", protocol: h2c, timeout: 5m}}, gateway: {routes: {path: /, function: g}}, %s}`,
				function.address, controllers)
			const script = "- default: [{workers: [w1, w2], strategy: best_first}]\n"
			s := testbed.Up(t, files{"tappet.yaml": config, "policy.yaml": script}.Dir(t))
			client := testpb.NewTestServiceClient(grpcbed.Dial(t, s.Address, ""))
			pong(t, ping(t.Context(), t, client))
			second, cancel := context.WithCancel(t.Context())
			defer cancel()
			pong(t, ping(second, t, client))
			if got := function.state(); got != "[w1 w2] 2" {
				t.Fatal(got)
			}

			third, stop := context.WithTimeout(t.Context(), time.Hour)
			defer stop()
			waiting := ping(third, t, client)
			awaitWaiting(t, s, 1)
			s.Save(files{"policy.yaml": strings.Replace(script, "w1, w2", "w2, w1", 1)})
			deadline, _ := third.Deadline()
			left := time.Until(deadline)
			cancel()
			pong(t, waiting)
			testbed.Await(t, "the cancelled stream to end", func() bool { return function.state() == "[w1 w2 w2] 2" })
			function.update(func() {
				// The margin is for the time between the hops, which nobody counts.
				if function.left > left+100*time.Millisecond || function.left < left-testbed.Patience {
					t.Errorf("the function had %s, and the caller at most %s", function.left, left)
				}
			})
		})
	}
}
