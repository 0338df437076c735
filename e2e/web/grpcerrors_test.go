package web

import (
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/net/http2"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	testpb "google.golang.org/grpc/interop/grpc_testing"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"tappet/internal/protocol/wire"
	"tappet/internal/testbed"
	"tappet/internal/testbed/grpcbed"
)

func TestErrorsAreGRPCStatuses(t *testing.T) {
	t.Parallel()
	function := newStreams(t)
	dying := grpcbed.NewServer()
	w := testbed.NewWitness(t)
	p := project(w, fmt.Sprintf(`
wait: 200ms
workers: {local: {}, one: {slots: 1}}
functions:
  g: &g {url: "http://%s", protocol: h2c}
  hasty: {<<: *g, timeout: 1s}
  pinned: {<<: *g, tag: one}
  small: {<<: *g, max_upload: 1KiB}
  chain: {chain: [g]}
  broken: {command: ["false"], protocol: h2c}
  dying: {url: "http://%s", protocol: h2c}
gateway:
  routes: [{host: "{name}.example.com"}]
  keys: {web: {file: web.key}, other: {file: other.key, tags: [one]}}
  rate_limits: {rate: 1/h, tag: rare}
`, function.address, serveGRPC(t, dying)))
	p["policy.yaml"] = only("one", "one") + only("rare", "local") + "- default: [{workers: [local]}]\n"
	log := filepath.Join(t.TempDir(), "access.log")
	s := testbed.Up(t, p.Dir(t), "--access-log", log)
	open := func(name, tag, key string) duplex {
		ctx, cancel := context.WithTimeout(t.Context(), testbed.Patience)
		t.Cleanup(cancel)
		if key != "" {
			ctx = metadata.AppendToOutgoingContext(ctx, "x-api-key", key)
		}
		conn := grpcbed.Dial(t, s.Address, tag, grpc.WithAuthority(name+".example.com"))
		return ping(ctx, t, testpb.NewTestServiceClient(conn))
	}
	// No stream is ended by the caller, so an error must not wait for that.
	mustFail := func(stream duplex, failure wire.Failure, code codes.Code, message string) {
		t.Helper()
		var err error
		for err == nil {
			_, err = stream.Recv()
		}
		got := status.Convert(err)
		own := strings.Join(stream.Trailer().Get(wire.ErrorHeader), "")
		if got.Code() != code || !strings.HasPrefix(got.Message(), message) || own != failure.Code {
			t.Errorf("got %v with %q, want %v, %q and %q", err, own, code, message, failure.Code)
		}
	}
	pong(t, open("g", "one", webKey))
	pong(t, open("g", "rare", webKey))
	mustFail(open("g", "", ""), wire.Unauthenticated, codes.Unauthenticated, "the call has no key")
	mustFail(open("g", "", webKey+"!"), wire.Unauthenticated, codes.Unauthenticated, "the key is not known")
	mustFail(open("g", "", otherKey), wire.Forbidden, codes.PermissionDenied, `the caller may not use the tag "default"`)
	mustFail(open("g", "rare", webKey), wire.RateLimited, codes.ResourceExhausted, "the call is over a rate limit")
	mustFail(open("nope", "", webKey), wire.UnknownFunction, codes.Unimplemented, "no function is at")
	mustFail(open("g", `50% "a"`, webKey), wire.UnknownTag, codes.InvalidArgument, `the script has no tag "50% "a""`)
	mustFail(open("pinned", "rare", webKey), wire.TagConflict, codes.InvalidArgument, "the function is pinned")
	mustFail(open("g", "one", webKey), wire.NoWorker, codes.Unavailable, `no worker that the tag "one" permits`)
	mustFail(open("broken", "", webKey), wire.NoWorker, codes.Unavailable, `no worker that the tag "default" permits`)
	mustFail(open("hasty", "", webKey), wire.Timeout, codes.DeadlineExceeded, `"hasty" did not end the call`)

	large := open("small", "", webKey)
	_ = large.Send(&testpb.StreamingOutputCallRequest{Payload: &testpb.Payload{Body: make([]byte, 2000)}})
	mustFail(large, wire.TooLarge, codes.ResourceExhausted, "the request body is larger than the function's max_upload")

	// A client would try UNAVAILABLE again.
	doomed := open("dying", "", webKey)
	pong(t, doomed)
	dying.Stop()
	mustFail(doomed, wire.FunctionFailed, codes.Internal, `"dying" failed while it answered`)
	testbed.Await(t, "the errors to be counted and logged", func() bool {
		lines, _ := os.ReadFile(log)
		return strings.Contains(s.Metrics(), `"unknown_tag"`) && strings.Contains(string(lines), `"error":"function_failed"`)
	})
}

// refuseFirst ends the first connection's request in one of the ways that prove that it was not processed.
func refuseFirst(listener net.Listener, refuse func(*http2.Framer)) {
	conn, err := listener.Accept()
	if err != nil {
		return
	}
	_, _ = io.CopyN(io.Discard, conn, int64(len(http2.ClientPreface)))
	framer := http2.NewFramer(conn, conn)
	_ = framer.WriteSettings()
	go func() {
		defer conn.Close()
		for frame, err := framer.ReadFrame(); err == nil; frame, err = framer.ReadFrame() {
			if frame.Header().Type == http2.FrameHeaders {
				refuse(framer)
			}
		}
	}()
}

func TestACallThatAServerDidNotProcessIsOfferedAgain(t *testing.T) {
	t.Parallel()
	for name, refuse := range map[string]func(*http2.Framer){
		"GOAWAY":         func(f *http2.Framer) { _ = f.WriteGoAway(0, http2.ErrCodeNo, nil) },
		"REFUSED_STREAM": func(f *http2.Framer) { _ = f.WriteRSTStream(1, http2.ErrCodeRefusedStream) },
	} {
		t.Run(name, func(t *testing.T) {
			listener, err := net.Listen("tcp", "127.0.0.1:0")
			testbed.Must(t, err)
			server := grpcbed.NewServer()
			defer server.Stop()
			go func() {
				refuseFirst(listener, refuse)
				_ = server.Serve(listener)
			}()
			s := testbed.Up(t, files{"tappet.yaml": fmt.Sprintf(`{version: 1, wait: 1m,
  functions: {g: {url: "http://%s", protocol: h2c}}, gateway: {routes: {path: /, function: g}}}`, listener.Addr())}.Dir(t))
			pong(t, ping(t.Context(), t, testpb.NewTestServiceClient(grpcbed.Dial(t, s.Address, ""))))
		})
	}
}
