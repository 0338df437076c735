package resources

import (
	"slices"

	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	luav3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/lua/v3"
	hcmv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/network/http_connection_manager/v3"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"tappet/internal/protocol/wire"
)

const (
	// These are far above the limits that an invoker holds a call to, since in HTTP/2 Envoy would give no cause.
	maxCallerHeaders   = 4 * wire.MaxHeaders
	maxCallerHeadersKB = 256
	// callerWindow is how much of one body may arrive unasked.
	callerWindow = 1 << 20
)

// suitAnyClient replaces those of Envoy's defaults that turn away what a Go or Node server takes.
func suitAnyClient(manager *hcmv3.HttpConnectionManager) {
	manager.MaxRequestHeadersKb = uint32Of(maxCallerHeadersKB)
	manager.CommonHttpProtocolOptions = &corev3.HttpProtocolOptions{MaxHeadersCount: uint32Of(maxCallerHeaders)}
	for _, pattern := range notWebSocket {
		manager.HttpProtocolOptions.IgnoreHttp_11Upgrade = append(manager.HttpProtocolOptions.IgnoreHttp_11Upgrade,
			matching("(?i)"+pattern))
	}
	manager.Http2ProtocolOptions = &corev3.Http2ProtocolOptions{
		// Calls that wait must not use up the window of the others on their connection.
		InitialStreamWindowSize:     uint32Of(callerWindow),
		InitialConnectionWindowSize: uint32Of(1<<31 - 1),
		// One bad message must not end the other calls, which behind a balancer are other people's.
		OverrideStreamErrorOnInvalidHttpMessage: wrapperspb.Bool(true),
		MaxHeaderFieldSizeKb:                    uint32Of(maxCallerHeadersKB),
		// A client that writes nothing several times sends as many empty frames.
		MaxConsecutiveInboundFramesWithEmptyPayload: uint32Of(100),
		// For a gRPC client, cancelling is an ordinary way to end a stream.
		StreamResetBurst: wrapperspb.UInt64(10000),
		StreamResetRate:  wrapperspb.UInt64(1000),
	}
	restore := httpFilter("declined", plainScript("declined"))
	webSockets := manager.UpgradeConfigs[0]
	webSockets.Filters = slices.Insert(webSockets.Filters, 0, restore)
}

// notWebSocket match every other word between them, since Envoy's patterns have no negation and a limit on their size.
var notWebSocket = []string{
	`\C{0,8}`, `\C{10,}`, `[^w]\C*`, `\C[^e]\C*`, `\C{2}[^b]\C*`, `\C{3}[^s]\C*`, `\C{4}[^o]\C*`, `\C{5}[^c]\C*`,
	`\C{6}[^k]\C*`, `\C{7}[^e]\C*`, `\C{8}[^t]`,
}

// chunkedHeader marks a request that came without a length, and so may end in trailers.
const chunkedHeader = "x-tappet-chunked"

// noteDropped keeps what Envoy removes before any filter.
func noteDropped() mutations {
	return mutations{
		add(setHeader(wire.RefererHeader, "%REQ(referer)%")),
		add(setHeader(chunkedHeader, "%REQ(transfer-encoding)%")),
	}
}

func keepTrailers() *hcmv3.HttpFilter {
	return httpFilter("trailers", onlyIf(anyOf(has("trailer"), has(chunkedHeader)), plainScript("trailers")))
}

func mendOddities() *hcmv3.HttpFilter {
	odd := anyOf(
		headerIs(":method", "CONNECT"), headerMatches(":authority", `\C*,\C*`), not(headerMatches(":path", `[ -~]*`)),
	)
	return httpFilter("oddities", onlyIf(odd, plainScript("oddities")))
}

func plainScript(file string) *luav3.Lua {
	return &luav3.Lua{DefaultSourceCode: inline(script("_", table{}, file))}
}
