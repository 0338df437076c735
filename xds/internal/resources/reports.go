package resources

import (
	accesslogv3 "github.com/envoyproxy/go-control-plane/envoy/config/accesslog/v3"
	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	routev3 "github.com/envoyproxy/go-control-plane/envoy/config/route/v3"
	grpclogv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/access_loggers/grpc/v3"
	tracingv3 "github.com/envoyproxy/go-control-plane/envoy/type/tracing/v3"
	"google.golang.org/protobuf/types/known/durationpb"

	"tappet/internal/protocol/node"
	"tappet/internal/protocol/wire"
)

// A proxy sends these access logs to its control plane.
const (
	// ErrorLog has the errors that it gave callers, BrokenLog the attempts whose connection failed,
	// and DirectLog the offers to direct workers.
	ErrorLog, BrokenLog, DirectLog = "errors", "broken", "direct"
	// HangUpLog has the calls whose callers left before any reply.
	HangUpLog = "hang-ups"
	// These are custom tags, for what the request's headers no longer say.
	OfferTag, LabelTag, PathTag, TagTag = "offer", "label", "path", "tag"
	// A gateway with a supervisor adds these, each from the header of that name.
	AskedTag, ChainTag, SpentTag, BackgroundTag, PrepareTag = "asked", "chain", "spent", "background", "prepare"
)

// errorLog looks at the status first, so that a good call never pays for the expression.
func errorLog(proxy node.Proxy) *accesslogv3.AccessLog {
	failed := statusIs(accesslogv3.ComparisonFilter_GE, 400)
	if proxy.CurrentListeners() {
		// In gRPC an error's status is 200.
		failed = &accesslogv3.AccessLogFilter{FilterSpecifier: &accesslogv3.AccessLogFilter_OrFilter{
			OrFilter: &accesslogv3.OrFilter{Filters: []*accesslogv3.AccessLogFilter{failed, requestHas(present(grpcMark))}},
		}}
	}
	own := holds("response.code_details != 'via_upstream' && '" + wire.ErrorHeader + "' in response.headers")
	if proxy.HasRoom() {
		return report(ErrorLog, allHold(failed, own), append(keptTags(), callTags()...)...)
	}
	return report(ErrorLog, allHold(failed, own))
}

func hangUpLog() *accesslogv3.AccessLog {
	return report(HangUpLog, allHold(statusIs(accesslogv3.ComparisonFilter_EQ, 0), flagged("DC", "DR")), keptTags()...)
}

func callTags() []*tracingv3.CustomTag {
	header := func(tag, name string) *tracingv3.CustomTag { return customTag(tag, "%REQ("+name+")%") }
	return []*tracingv3.CustomTag{
		customTag(AskedTag, "%REQ("+wire.NamedTagHeader+"?"+wire.TagHeader+"):200%"),
		header(ChainTag, wire.ChainHeader),
		header(SpentTag, wire.SpentHeader),
		header(BackgroundTag, wire.BackgroundHeader),
		header(PrepareTag, wire.PrepareHeader),
	}
}

func statusIs(op accesslogv3.ComparisonFilter_Op, status uint32) *accesslogv3.AccessLogFilter {
	return &accesslogv3.AccessLogFilter{
		FilterSpecifier: &accesslogv3.AccessLogFilter_StatusCodeFilter{StatusCodeFilter: &accesslogv3.StatusCodeFilter{
			Comparison: &accesslogv3.ComparisonFilter{Op: op, Value: &corev3.RuntimeUInt32{DefaultValue: status}},
		}},
	}
}

func requestHas(header *routev3.HeaderMatcher) *accesslogv3.AccessLogFilter {
	return &accesslogv3.AccessLogFilter{
		FilterSpecifier: &accesslogv3.AccessLogFilter_HeaderFilter{HeaderFilter: &accesslogv3.HeaderFilter{Header: header}},
	}
}

func brokenLog() *accesslogv3.AccessLog {
	return report(BrokenLog, flagged("UF", "UC", "UR", "UPE"),
		customTag(OfferTag, offerFormat), customTag(LabelTag, "%UPSTREAM_METADATA(envoy.lb:hash_key)%"))
}

func directLog() *accesslogv3.AccessLog {
	kept := func(tag string) *tracingv3.CustomTag {
		return customTag(tag, "%DYNAMIC_METADATA(tappet:asked:"+tag+")%")
	}
	return report(DirectLog, nil, kept(OfferTag), kept(PathTag), kept(TagTag))
}

func customTag(name, format string) *tracingv3.CustomTag {
	return &tracingv3.CustomTag{Tag: name, Type: &tracingv3.CustomTag_Value{Value: format}}
}

func report(name string, when *accesslogv3.AccessLogFilter, tags ...*tracingv3.CustomTag) *accesslogv3.AccessLog {
	return &accesslogv3.AccessLog{
		Name:   name,
		Filter: when,
		ConfigType: &accesslogv3.AccessLog_TypedConfig{TypedConfig: typed(&grpclogv3.HttpGrpcAccessLogConfig{
			AdditionalRequestHeadersToLog:  []string{wire.ChosenTagHeader},
			AdditionalResponseHeadersToLog: []string{wire.ErrorHeader, wire.RefusedHeader},
			CommonConfig: &grpclogv3.CommonGrpcAccessLogConfig{
				LogName: name, CustomTags: tags, BufferFlushInterval: durationpb.New(node.ReportDelay),
				GrpcService: &corev3.GrpcService{TargetSpecifier: &corev3.GrpcService_EnvoyGrpc_{
					EnvoyGrpc: &corev3.GrpcService_EnvoyGrpc{ClusterName: node.ControlCluster},
				}},
			},
		})},
	}
}
