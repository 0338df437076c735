package resources

import (
	"math/bits"
	"time"

	routev3 "github.com/envoyproxy/go-control-plane/envoy/config/route/v3"
	previoushostsv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/retry/host/previous_hosts/v3"
	"google.golang.org/protobuf/types/known/durationpb"

	"tappet/internal/protocol/wire"
	"tappet/internal/spec"
	"tappet/xds/internal/model"
)

// untilConnected retries a call only while no byte of it has been sent.
func untilConnected() *routev3.RetryPolicy {
	// A back-off of 1 ms is the least that Envoy takes, and rounds down to no delay.
	noDelay := durationpb.New(time.Millisecond)
	return &routev3.RetryPolicy{
		RetryOn: "connect-failure,refused-stream,reset-before-request",
		// A walk ends the retries by running out of entries.
		NumRetries:   uint32Of(1 << 20),
		RetryBackOff: &routev3.RetryPolicy_RetryBackOff{BaseInterval: noDelay, MaxInterval: noDelay},
	}
}

// untilAnswered is untilConnected, but retries an idempotent call after a lost connection too.
func untilAnswered(idempotent bool) *routev3.RetryPolicy {
	policy := untilConnected()
	if idempotent {
		policy.RetryOn += ",reset"
	}
	return policy
}

func present(header string) *routev3.HeaderMatcher {
	return &routev3.HeaderMatcher{
		Name: header, HeaderMatchSpecifier: &routev3.HeaderMatcher_PresentMatch{PresentMatch: true},
	}
}

func equal(header, value string) *routev3.HeaderMatcher {
	return &routev3.HeaderMatcher{
		Name: header, HeaderMatchSpecifier: &routev3.HeaderMatcher_StringMatch{StringMatch: exactly(value)},
	}
}

// untilAccepted also retries a call after a refusal. Nothing else proves that it has not run.
func untilAccepted(proxy *model.Proxy, idempotent bool) *routev3.RetryPolicy {
	policy := untilAnswered(idempotent)
	policy.RetryOn += ",retriable-headers"
	policy.RetriableHeaders = []*routev3.HeaderMatcher{present(wire.RefusedHeader)}
	policy.RetryHostPredicate = []*routev3.RetryPolicy_RetryHostPredicate{{
		Name: "untried",
		ConfigType: &routev3.RetryPolicy_RetryHostPredicate_TypedConfig{
			TypedConfig: typed(&previoushostsv3.PreviousHostsPredicate{}),
		},
	}}
	policy.HostSelectionRetryMaxAttempts = draws(proxy)
	return policy
}

// draws is how often Envoy may draw to find a leg's last untried member. It misses with a chance below e⁻²¹.
func draws(proxy *model.Proxy) int64 {
	most := 21 * 50
	for _, leg := range proxy.Legs {
		if !leg.Sampled {
			most = max(most, 21*leg.Spread(), keyDraws(leg))
		}
	}
	return int64(most)
}

// backstop is the per-try timeout of a function's calls. It ends an attempt whose invoker is stuck, where no ping does.
// A live one answers sooner, even when a controller first meets a few workers on which the function fails to start.
//
// It is rounded up to a power of two seconds, since each value needs a virtual host.
func backstop(f spec.Function, settings spec.Settings) time.Duration {
	if len(f.Chain) > 0 {
		return 0
	}
	needed := f.Timeout + 3*f.StartTimeout + settings.Wait + 10*time.Second
	return time.Second << bits.Len64(uint64((needed-1)/time.Second))
}
