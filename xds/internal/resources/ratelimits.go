package resources

import (
	"math"
	"strconv"
	"time"

	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	routev3 "github.com/envoyproxy/go-control-plane/envoy/config/route/v3"
	limitv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/common/ratelimit/v3"
	locallimitv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/local_ratelimit/v3"
	metadatav3 "github.com/envoyproxy/go-control-plane/envoy/type/metadata/v3"
	typev3 "github.com/envoyproxy/go-control-plane/envoy/type/v3"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"tappet/internal/protocol/wire"
	"tappet/internal/spec"
)

const (
	limitFilter = "limit"
	// maxCallers is how many callers each limit keeps count of. The least recently seen is evicted.
	maxCallers = 10000
)

// limitRates makes the buckets, which all routes share.
func limitRates(config *routev3.RouteConfiguration, settings spec.Gateway) {
	if len(settings.RateLimits) == 0 {
		return
	}
	always := &corev3.RuntimeFractionalPercent{DefaultValue: &typev3.FractionalPercent{Numerator: 100}}
	limits := &locallimitv3.LocalRateLimit{
		StatPrefix:             limitFilter,
		FilterEnabled:          always,
		FilterEnforced:         always,
		MaxDynamicDescriptors:  uint32Of(maxCallers),
		EnableRetryAfterHeader: true,
		// Envoy insists on a bucket for the calls that no limit counts.
		TokenBucket:                     bucket(math.MaxInt32, time.Second),
		AlwaysConsumeDefaultTokenBucket: wrapperspb.Bool(false),
	}
	for i, limit := range settings.RateLimits {
		entries := []*limitv3.RateLimitDescriptor_Entry{{Key: limitFilter, Value: strconv.Itoa(i)}}
		keys, _ := callerOf(limit, settings)
		for _, key := range keys {
			// With no value, each caller gets a bucket of its own.
			entries = append(entries, &limitv3.RateLimitDescriptor_Entry{Key: key})
		}
		limits.Descriptors = append(limits.Descriptors,
			&limitv3.LocalRateLimitDescriptor{Entries: entries, TokenBucket: bucket(limit.Calls, limit.Period)})
	}
	config.TypedPerFilterConfig[limitFilter] = enabled(limits)
}

func bucket(calls int, period time.Duration) *typev3.TokenBucket {
	return &typev3.TokenBucket{
		MaxTokens: uint32(calls), TokensPerFill: uint32Of(calls), FillInterval: durationpb.New(period),
	}
}

// limitsOf says which buckets the calls of a tag draw on.
func limitsOf(tag string, settings spec.Gateway) (limits []*routev3.RateLimit) {
	for i, limit := range settings.RateLimits {
		if limit.Tag == "" || limit.Tag == tag {
			_, caller := callerOf(limit, settings)
			limits = append(
				limits,
				&routev3.RateLimit{
					Actions: append([]*routev3.RateLimit_Action{{ActionSpecifier: &routev3.RateLimit_Action_GenericKey_{
						GenericKey: &routev3.RateLimit_Action_GenericKey{DescriptorKey: limitFilter, DescriptorValue: strconv.Itoa(i)},
					}}}, caller...),
				},
			)
		}
	}
	return limits
}

// callerOf tells callers apart by their key or their token's subject or, if they need neither, by their address.
func callerOf(limit spec.RateLimit, settings spec.Gateway) (keys []string, actions []*routev3.RateLimit_Action) {
	fromMetadata := func(filter string, path ...string) *routev3.RateLimit_Action {
		key := &metadatav3.MetadataKey{Key: filter}
		for _, segment := range path {
			key.Path = append(key.Path,
				&metadatav3.MetadataKey_PathSegment{Segment: &metadatav3.MetadataKey_PathSegment_Key{Key: segment}})
		}
		return &routev3.RateLimit_Action{ActionSpecifier: &routev3.RateLimit_Action_Metadata{
			Metadata: &routev3.RateLimit_Action_MetaData{DescriptorKey: filter, MetadataKey: key, DefaultValue: "-"},
		}}
	}
	switch {
	case !limit.PerCaller:
		return nil, nil
	case settings.Authenticates():
		return []string{keyMetadata, tokenMetadata}, []*routev3.RateLimit_Action{
			fromMetadata(keyMetadata, "username"), fromMetadata(tokenMetadata, "claims", "sub"),
		}
	case len(settings.TrustedProxies) > 0:
		return []string{"client"}, []*routev3.RateLimit_Action{{ActionSpecifier: &routev3.RateLimit_Action_RequestHeaders_{
			RequestHeaders: &routev3.RateLimit_Action_RequestHeaders{DescriptorKey: "client", HeaderName: wire.ClientHeader},
		}}}
	}
	return []string{"remote_address"}, []*routev3.RateLimit_Action{
		{ActionSpecifier: &routev3.RateLimit_Action_RemoteAddress_{RemoteAddress: &routev3.RateLimit_Action_RemoteAddress{}}},
	}
}
