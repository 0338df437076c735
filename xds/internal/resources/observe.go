package resources

import (
	"fmt"
	"strings"
	"time"

	accesslogv3 "github.com/envoyproxy/go-control-plane/envoy/config/accesslog/v3"
	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	routev3 "github.com/envoyproxy/go-control-plane/envoy/config/route/v3"
	tracev3 "github.com/envoyproxy/go-control-plane/envoy/config/trace/v3"
	filelogv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/access_loggers/file/v3"
	streamlogv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/access_loggers/stream/v3"
	hcmv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/network/http_connection_manager/v3"
	uuidv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/request_id/uuid/v3"
	typev3 "github.com/envoyproxy/go-control-plane/envoy/type/v3"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/structpb"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"tappet/internal/protocol/node"
	"tappet/internal/protocol/wire"
)

// collectorCluster leads to the proxy's OpenTelemetry collector.
const collectorCluster = "collector"

// observe adds request ids, and the access log and the traces that the proxy asks for.
func observe(manager *hcmv3.HttpConnectionManager, proxy node.Proxy) {
	// A caller may choose a call's id, but the id must not decide whether it is traced.
	no := wrapperspb.Bool(false)
	manager.GenerateRequestId = wrapperspb.Bool(true)
	manager.PreserveExternalRequestId = true
	manager.AlwaysSetRequestIdInResponse = true
	manager.RequestIdExtension = &hcmv3.RequestIDExtension{
		TypedConfig: typed(&uuidv3.UuidRequestIdConfig{PackTraceReason: no, UseRequestIdForTraceSampling: no}),
	}
	if proxy.AccessLog != "" {
		var when *accesslogv3.AccessLogFilter
		if proxy.HasRoom() {
			admittedHere := present(handedOverHeader)
			admittedHere.InvertMatch = true
			when = requestHas(admittedHere)
		}
		manager.AccessLog = append(manager.AccessLog, accessLog(proxy, when))
	}
	if proxy.Collector != "" {
		manager.Tracing = &hcmv3.HttpConnectionManager_Tracing{
			RandomSampling: &typev3.Percent{Value: proxy.TracePercent},
			Provider: &tracev3.Tracing_Http{
				Name: "otlp",
				ConfigType: &tracev3.Tracing_Http_TypedConfig{TypedConfig: typed(&tracev3.OpenTelemetryConfig{
					ServiceName: "tappet-gateway",
					HttpService: &corev3.HttpService{HttpUri: &corev3.HttpUri{
						Uri: strings.TrimSuffix(proxy.Collector, "/") + node.TracesPath, Timeout: durationpb.New(5 * time.Second),
						HttpUpstreamType: &corev3.HttpUri_Cluster{Cluster: collectorCluster},
					}, RequestHeadersToAdd: collectorHeaders(proxy)},
				})},
			},
		}
	}
}

// collectorHeaders takes text that the supervisor has checked.
func collectorHeaders(proxy node.Proxy) (options []*corev3.HeaderValueOption) {
	headers, _ := node.ParseHeaders(proxy.CollectorHeaders)
	for _, h := range headers {
		options = append(options, setHeader(h.Name, literally(h.Value)))
	}
	return options
}

// accessLog leaves the query out, since callers put secrets there.
func accessLog(proxy node.Proxy, when *accesslogv3.AccessLogFilter) *accesslogv3.AccessLog {
	fields := map[string]string{
		"time":           "%START_TIME%",
		"request_id":     "%REQ(x-request-id)%",
		"client":         peerFormat,
		"method":         "%REQ(:method)%",
		"path":           "%PATH(NQ:PATH)%",
		"tag":            "%ROUTE_NAME%",
		"version":        "%METADATA(VIRTUAL_HOST:tappet:version)%",
		"worker":         "%RESP(" + wire.WorkerHeader + ")%",
		"zone":           "%RESP(" + wire.ZoneHeader + ")%",
		"controller":     "%RESP(" + wire.ControllerHeader + ")%",
		"attempts":       "%UPSTREAM_REQUEST_ATTEMPT_COUNT%",
		"status":         "%RESPONSE_CODE%",
		"error":          "%RESP(" + wire.ErrorHeader + ")%",
		"milliseconds":   "%DURATION%",
		"bytes_received": "%BYTES_RECEIVED%",
		"bytes_sent":     "%BYTES_SENT%",
		"trace_id":       "%TRACE_ID%",
	}
	if proxy.CurrentListeners() {
		fields["client"] = "%REQ(" + wire.ClientHeader + ")%"
		fields["key"] = "%REQ(" + wire.KeyNameHeader + ")%"
		fields["subject"] = "%REQ(" + wire.SubjectHeader + ")%"
		fields["chain"] = "%REQ(" + wire.ChainHeader + ")%"
		// A gRPC reply that has begun gets our error in its trailers.
		fields["error"] = fmt.Sprintf(
			`%%COALESCE({"operators": [{"command": "RESP", "param": %[1]q}, {"command": "TRAILER", "param": %[1]q}]})%%`,
			wire.ErrorHeader)
		fields["grpc_status"] = "%GRPC_STATUS(SNAKE_STRING)%"
	}
	if proxy.HasRoom() {
		for name, kept := range keptForLog {
			fields[name] = kept.orAsItIs()
		}
	}
	line := textFields()
	for name, format := range fields {
		line.Fields[name] = structpb.NewStringValue(format)
	}
	format := &corev3.SubstitutionFormatString{Format: &corev3.SubstitutionFormatString_JsonFormat{JsonFormat: line}}
	path := proxy.AccessLog
	var sink proto.Message = &filelogv3.FileAccessLog{
		Path: path, AccessLogFormat: &filelogv3.FileAccessLog_LogFormat{LogFormat: format},
	}
	if path == "-" {
		sink = &streamlogv3.StdoutAccessLog{AccessLogFormat: &streamlogv3.StdoutAccessLog_LogFormat{LogFormat: format}}
	}
	return &accesslogv3.AccessLog{
		Name: "calls", Filter: when, ConfigType: &accesslogv3.AccessLog_TypedConfig{TypedConfig: typed(sink)},
	}
}

// markVersion is only for a proxy that logs, since it makes every release change the routes.
func markVersion(config *routev3.RouteConfiguration, version int64) {
	for _, host := range config.VirtualHosts {
		host.Metadata = &corev3.Metadata{FilterMetadata: map[string]*structpb.Struct{
			"tappet": {Fields: map[string]*structpb.Value{"version": structpb.NewNumberValue(float64(version))}},
		}}
	}
}
