package web

import (
	"context"
	"crypto/tls"
	"encoding/pem"
	"fmt"
	"net"
	"net/http/httptest"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/interop"
	testpb "google.golang.org/grpc/interop/grpc_testing"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"tappet/internal/protocol/wire"
	"tappet/internal/testbed"
	"tappet/internal/testbed/grpcbed"
)

func serveGRPC(t *testing.T, server *grpc.Server) (address string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testbed.Must(t, err)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	return listener.Addr().String()
}

// secureServer speaks only to a client that asks for HTTP/2 in its handshake, as every gRPC server does.
func secureServer(t *testing.T) (address, ca string) {
	lender := httptest.NewTLSServer(nil)
	lender.Close()
	security := credentials.NewTLS(&tls.Config{Certificates: lender.TLS.Certificates})
	return serveGRPC(t, grpcbed.NewServer(grpc.Creds(security))),
		string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw}))
}

const interopProject = `
version: 1
%[1]s
workers:
  native: {zone: z, sets: [mixed]}
  front: {zone: z, platform: {kind: knative, url: "http://%[2]s", health: tcp}}
  secure-front: {zone: z, platform: {kind: knative, url: "https://%[3]s", ca: ca.pem, health: tcp}}
  direct: {zone: z, direct: true, platform: {kind: knative, url: "http://%[2]s", health: tcp}}
  secure-direct: {zone: z, direct: true, platform: {kind: knative, url: "https://%[3]s", ca: ca.pem, health: tcp}}
  lacking: {zone: z, sets: [mixed], direct: true, platform: {kind: knative, url: "http://%[2]s", functions: [none]}}
functions:
  command: {command: [%[4]q, 127.0.0.1], protocol: h2c}
  url: {url: "http://%[2]s", protocol: h2c, platform: true}
gateway:
  routes:
    - {host: "{name}.example.com"}
    - {path: /grpc.testing.TestService, function: command}
    - {path: /xds.service.orca.v3.OpenRcaService, function: command}
`

func TestGRPCInterop(t *testing.T) {
	t.Parallel()
	plain := serveGRPC(t, grpcbed.NewServer())
	secure, ca := secureServer(t)
	program := testbed.Build(t, "internal/testbed/grpcbed/server")
	tags := []string{"native", "front", "secure-front", "direct", "secure-direct", "mixed"}
	// Beside a direct worker, an invoker is called by HTTP/1.1.
	script := "- mixed: [{workers: [set: mixed], strategy: random}]\n  followup: fail\n"
	for _, worker := range tags[:5] {
		script += only(worker, worker)
	}
	for name, controllers := range map[string]string{"gateway": "", "controller": "controllers: {c: {zone: z}}"} {
		t.Run(name, func(t *testing.T) {
			config := fmt.Sprintf(interopProject, controllers, plain, secure, program)
			s := testbed.Up(t, files{"tappet.yaml": config, "policy.yaml": script, "ca.pem": ca}.Dir(t))
			t.Run("command by service name", func(t *testing.T) {
				grpcbed.RunCases(t, grpcbed.Dial(t, s.Address, "native"))
				balanced := grpcbed.Dial(t, s.Address, "native",
					grpc.WithDefaultServiceConfig(`{"loadBalancingConfig": [{"test_backend_metrics_load_balancer": {}}]}`))
				grpcbed.RunCase(t, "orca_per_rpc", func(ctx context.Context) {
					interop.DoORCAPerRPCTest(ctx, testpb.NewTestServiceClient(balanced))
				})
			})
			for _, tag := range tags {
				t.Run(tag+" by host", func(t *testing.T) {
					conn := grpcbed.Dial(t, s.Address, tag, grpc.WithAuthority("url.example.com"))
					grpcbed.RunCases(t, conn)
					var header metadata.MD
					_, err := testpb.NewTestServiceClient(conn).EmptyCall(t.Context(), &testpb.Empty{}, grpc.Header(&header))
					where := strings.Join(append(header.Get(wire.WorkerHeader), header.Get(wire.ControllerHeader)...), " ")
					want := strings.Replace(tag, "mixed", "native", 1) + map[string]string{"controller": " c"}[name]
					if err != nil || where != want {
						t.Errorf("it ran on %q, want %q: %v", where, want, err)
					}
				})
			}
		})
	}
}

func TestPythonGRPC(t *testing.T) {
	t.Parallel()
	packages := pythonPackages(t, "grpcio==1.86.1")
	s := testbed.Up(t, files{"echo.py": testdata(t, "echo.py"), "tappet.yaml": fmt.Sprintf(`
version: 1
controllers: {c: {}}
functions:
  g: &g {command: [python3, echo.py], env: {PYTHONPATH: %q}, protocol: h2c, start_timeout: 80s}
  forgot: {<<: *g, protocol: http1}
gateway: {routes: [{host: "{name}.example.com"}]}
`, packages)}.Dir(t))
	client := exec.Command("python3", "testdata/echo.py", s.Address)
	client.Env = append(client.Environ(), "PYTHONPATH="+packages)
	got := testbed.Run(t, client).Must(t)
	for _, want := range []string{"b'hi'\n[b'a', b'b', b'c']\n", "StatusCode.INTERNAL", `give it "protocol: h2c"`} {
		if !strings.Contains(got, want) {
			t.Errorf("%q lacks %q", got, want)
		}
	}
}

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

func awaitWaiting(t *testing.T, s *testbed.System, calls int) {
	testbed.Await(t, fmt.Sprint(calls, " calls to wait"), func() bool {
		waiting := 0
		for _, m := range s.Status().Members() {
			waiting += m.Waiting
		}
		return waiting == calls
	})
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
  broken: {command: ["false"], protocol: h2c}
  dying: {url: "http://%s", protocol: h2c}
gateway:
  routes: [{host: "{name}.example.com"}]
  keys: {web: {file: web.key}, other: {file: other.key, tags: [one]}}
  rate_limits: {rate: 1/h, tag: rare}
`, function.address, serveGRPC(t, dying)))
	p["policy.yaml"] = only("one", "one") + only("rare", "local") + "- default: [{workers: [local]}]\n"
	s := testbed.Up(t, p.Dir(t))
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
	testbed.Await(t, "the errors to be counted", func() bool {
		return strings.Contains(s.Metrics(), `"unknown_tag"`)
	})
}
