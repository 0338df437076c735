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
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/interop"
	testpb "google.golang.org/grpc/interop/grpc_testing"
	"google.golang.org/grpc/metadata"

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
