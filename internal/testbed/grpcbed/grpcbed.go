// Package grpcbed runs grpc-go's interoperability cases as tests.
package grpcbed

import (
	"context"
	"fmt"
	"io"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/grpclog"
	"google.golang.org/grpc/interop"
	testpb "google.golang.org/grpc/interop/grpc_testing"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/orca"

	"tappet/internal/protocol/wire"
)

// NewServer returns the server that the cases expect.
func NewServer(options ...grpc.ServerOption) *grpc.Server {
	load := orca.NewServerMetricsRecorder()
	server := grpc.NewServer(append(options, orca.CallMetricsServerOption(nil))...)
	testpb.RegisterTestServiceServer(server, interop.NewTestServer(interop.NewTestServerOptions{MetricsRecorder: load}))
	// This fails only without a provider.
	_ = orca.Register(server, orca.ServiceOptions{ServerMetricsProvider: load})
	return server
}

// Dial returns a stock client of the gateway, which gives every call the tag unless that is empty.
func Dial(t testing.TB, address, tag string, options ...grpc.DialOption) *grpc.ClientConn {
	tagged := func(ctx context.Context) context.Context {
		return metadata.AppendToOutgoingContext(ctx, wire.TagHeader, tag)
	}
	if tag != "" {
		options = append(options, grpc.WithUnaryInterceptor(func(ctx context.Context, method string, in, out any,
			conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption,
		) error {
			return invoke(tagged(ctx), method, in, out, conn, options...)
		}), grpc.WithStreamInterceptor(func(ctx context.Context, kind *grpc.StreamDesc, conn *grpc.ClientConn,
			method string, open grpc.Streamer, options ...grpc.CallOption,
		) (grpc.ClientStream, error) {
			return open(tagged(ctx), kind, conn, method, options...)
		}))
	}
	options = append(options, grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithNoProxy())
	conn, err := grpc.NewClient("passthrough:///"+address, options...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	return conn
}

// failure is how a case fails here. Left alone, it would end the process.
type failure string

type panickingLog struct{ grpclog.LoggerV2 }

func (panickingLog) Fatalln(args ...any) { panic(failure(fmt.Sprint(args...))) }

func init() {
	grpclog.SetLoggerV2(panickingLog{grpclog.NewLoggerV2(io.Discard, io.Discard, io.Discard)})
}

type interopCase = func(context.Context, testpb.TestServiceClient, ...grpc.CallOption)

// RunCases runs the cases that need no credentials and no balancer of the client's own, each as a subtest.
func RunCases(t *testing.T, conn *grpc.ClientConn) {
	for name, run := range map[string]interopCase{
		"empty_unary":                 interop.DoEmptyUnaryCall,
		"large_unary":                 interop.DoLargeUnaryCall,
		"client_streaming":            interop.DoClientStreaming,
		"server_streaming":            interop.DoServerStreaming,
		"ping_pong":                   interop.DoPingPong,
		"empty_stream":                interop.DoEmptyStream,
		"timeout_on_sleeping_server":  interop.DoTimeoutOnSleepingServer,
		"cancel_after_begin":          interop.DoCancelAfterBegin,
		"cancel_after_first_response": interop.DoCancelAfterFirstResponse,
		"custom_metadata":             interop.DoCustomMetadata,
		"status_code_and_message":     interop.DoStatusCodeAndMessage,
		"special_status_message":      interop.DoSpecialStatusMessage,
		"unimplemented_method": func(ctx context.Context, _ testpb.TestServiceClient, _ ...grpc.CallOption) {
			interop.DoUnimplementedMethod(ctx, conn)
		},
		"unimplemented_service": func(ctx context.Context, _ testpb.TestServiceClient, _ ...grpc.CallOption) {
			interop.DoUnimplementedService(ctx, testpb.NewUnimplementedServiceClient(conn))
		},
	} {
		RunCase(t, name, func(ctx context.Context) { run(ctx, testpb.NewTestServiceClient(conn)) })
	}
}

// RunCase runs one of package interop's functions as a subtest.
func RunCase(t *testing.T, name string, run func(context.Context)) {
	t.Run(name, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 90*time.Second)
		defer cancel()
		defer func() {
			if failed := recover(); failed != nil {
				t.Error(failed)
			}
		}()
		run(ctx)
	})
}
