package resources

import (
	"math"

	clusterv3 "github.com/envoyproxy/go-control-plane/envoy/config/cluster/v3"
	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	upstreamhttpv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/upstreams/http/v3"
	typev3 "github.com/envoyproxy/go-control-plane/envoy/type/v3"
	"google.golang.org/protobuf/types/known/anypb"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"tappet/internal/protocol/wire"
)

// http2Options are for both ends of a connection between two roles.
func http2Options() *corev3.Http2ProtocolOptions {
	// Tickets are given up by resetting their streams, far more often than Envoy would allow a stranger.
	manyResets := wrapperspb.UInt64(1 << 30)
	return &corev3.Http2ProtocolOptions{
		// A frozen peer's kernel still acks, so only a ping finds it.
		ConnectionKeepalive: &corev3.KeepaliveSettings{
			Interval: durationpb.New(wire.PingInterval), Timeout: durationpb.New(wire.PingTimeout),
			// The default of 15% would take the last held call past 10 s.
			IntervalJitter: &typev3.Percent{Value: 5},
		},
		// Streams whose callers do not read must not use up the connection's window.
		InitialStreamWindowSize:     uint32Of(2 << 20),
		InitialConnectionWindowSize: uint32Of(math.MaxInt32),
		// One bad message must not end the other calls.
		OverrideStreamErrorOnInvalidHttpMessage: wrapperspb.Bool(true),
		// This is for WebSockets.
		AllowConnect:          true,
		EnableHuffmanEncoding: wrapperspb.Bool(false),
		MaxHeaderFieldSizeKb:  uint32Of(maxInnerHeadersKB),
		StreamResetBurst:      manyResets,
		StreamResetRate:       manyResets,
	}
}

func http2Upstream(options *corev3.Http2ProtocolOptions) map[string]*anypb.Any {
	return map[string]*anypb.Any{protocolOptions: typed(&upstreamhttpv3.HttpProtocolOptions{
		CommonHttpProtocolOptions: &corev3.HttpProtocolOptions{
			IdleTimeout:          durationpb.New(idleTimeout),
			MaxHeadersCount:      uint32Of(maxInnerHeaders),
			MaxResponseHeadersKb: uint32Of(maxInnerHeadersKB),
		},
		UpstreamProtocolOptions: &upstreamhttpv3.HttpProtocolOptions_ExplicitHttpConfig_{
			ExplicitHttpConfig: &upstreamhttpv3.HttpProtocolOptions_ExplicitHttpConfig{
				ProtocolConfig: &upstreamhttpv3.HttpProtocolOptions_ExplicitHttpConfig_Http2ProtocolOptions{
					Http2ProtocolOptions: options,
				},
			},
		},
	})}
}

func speakHTTP2(cluster *clusterv3.Cluster) {
	cluster.TypedExtensionProtocolOptions = http2Upstream(http2Options())
	if bind := cluster.UpstreamBindConfig; bind != nil {
		// Closing drops what is unsent, so that no call which the proxy has given up arrives when a cut link returns.
		const solSocket, soLinger = 1, 13
		onWithNoTime := []byte{1, 0, 0, 0, 0, 0, 0, 0}
		bind.SocketOptions = append(bind.SocketOptions, &corev3.SocketOption{
			Description: "SO_LINGER", Level: solSocket, Name: soLinger,
			Value: &corev3.SocketOption_BufValue{BufValue: onWithNoTime},
		})
	}
}
