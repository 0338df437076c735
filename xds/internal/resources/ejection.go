package resources

import (
	"time"

	clusterv3 "github.com/envoyproxy/go-control-plane/envoy/config/cluster/v3"
	commonmatcherv3 "github.com/envoyproxy/go-control-plane/envoy/config/common/matcher/v3"
	routev3 "github.com/envoyproxy/go-control-plane/envoy/config/route/v3"
	upstreamhttpv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/upstreams/http/v3"
	"google.golang.org/protobuf/types/known/anypb"
	"google.golang.org/protobuf/types/known/durationpb"

	"tappet/internal/protocol/wire"
)

// ejectUnreachable counts only failed connections, never a refusal or a function's own status.
// One is not enough, since a function that dies in the middle of a reply also breaks a connection.
func ejectUnreachable() *clusterv3.OutlierDetection {
	off := uint32Of(0)
	return &clusterv3.OutlierDetection{
		SplitExternalLocalOriginErrors:  true,
		ConsecutiveLocalOriginFailure:   uint32Of(3),
		EnforcingConsecutive_5Xx:        off,
		EnforcingSuccessRate:            off,
		EnforcingLocalOriginSuccessRate: off,
		MaxEjectionPercent:              uint32Of(100),
		Interval:                        durationpb.New(500 * time.Millisecond),
		BaseEjectionTime:                durationpb.New(time.Second),
		MaxEjectionTime:                 durationpb.New(5 * time.Second),
	}
}

// ejectRefusers also ejects a worker for 75 to 125 ms after three refusals in a row.
// countRefusals says which refusals count.
func ejectRefusers() *clusterv3.OutlierDetection {
	detection, brief := ejectUnreachable(), durationpb.New(75*time.Millisecond)
	detection.Consecutive_5Xx, detection.EnforcingConsecutive_5Xx = uint32Of(3), uint32Of(100)
	detection.Interval = durationpb.New(50 * time.Millisecond)
	detection.BaseEjectionTime = brief
	detection.MaxEjectionTime = brief
	return detection
}

// countRefusals is for a walk, since Envoy ignores it on a leg.
// It counts only refusals that hold for every function under the leg's rule.
func countRefusals() map[string]*anypb.Any {
	var reasons []*commonmatcherv3.MatchPredicate
	for _, reason := range []wire.Reason{wire.NoSlot, wire.OverConcurrency, wire.OverCapacity} {
		reasons = append(
			reasons,
			&commonmatcherv3.MatchPredicate{Rule: &commonmatcherv3.MatchPredicate_HttpResponseHeadersMatch{
				HttpResponseHeadersMatch: &commonmatcherv3.HttpHeadersMatch{
					Headers: []*routev3.HeaderMatcher{equal(wire.RefusedHeader, string(reason))},
				},
			}},
		)
	}
	options := http1Options(idleTimeout)
	options.OutlierDetection = &upstreamhttpv3.HttpProtocolOptions_OutlierDetection{
		ErrorMatcher: &commonmatcherv3.MatchPredicate{
			Rule: &commonmatcherv3.MatchPredicate_OrMatch{OrMatch: &commonmatcherv3.MatchPredicate_MatchSet{Rules: reasons}},
		},
	}
	return map[string]*anypb.Any{protocolOptions: typed(options)}
}
