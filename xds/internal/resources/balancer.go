package resources

import (
	"math/big"

	clusterv3 "github.com/envoyproxy/go-control-plane/envoy/config/cluster/v3"
	routev3 "github.com/envoyproxy/go-control-plane/envoy/config/route/v3"
	lbcommonv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/load_balancing_policies/common/v3"
	leastrequestv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/load_balancing_policies/least_request/v3"
	maglevv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/load_balancing_policies/maglev/v3"
	randomv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/load_balancing_policies/random/v3"
	ringhashv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/load_balancing_policies/ring_hash/v3"
	matcherv3 "github.com/envoyproxy/go-control-plane/envoy/type/matcher/v3"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"tappet/internal/protocol/wire"
	"tappet/xds/internal/model"
)

// loadSamples is how many members a leg compares in one draw.
// With two, the busiest of four would get a call in sixteen.
// With a full scan, a retry would draw the same member for ever. With eight, one draw in 256 is in the busier half.
const loadSamples = 8

func balancer(leg model.Leg) *clusterv3.LoadBalancingPolicy {
	var config proto.Message
	switch spread := leg.Spread(); {
	case leg.Pick == model.ByFunction:
		config = &ringhashv3.RingHash{
			MinimumRingSize:           wrapperspb.UInt64(1024),
			ConsistentHashingLbConfig: &lbcommonv3.ConsistentHashingLbConfig{HashPolicy: hashOfFunction()},
		}
	case leg.Pick == model.ByKey:
		// Envoy's ring has a fixed size, so a member that joins or fails also moves many keys between the others.
		config = &maglevv3.Maglev{
			TableSize:                 wrapperspb.UInt64(keyTableSize(leg)),
			ConsistentHashingLbConfig: &lbcommonv3.ConsistentHashingLbConfig{HashPolicy: hashOfKey(leg.Key)},
		}
	case leg.Pick == model.ByLoad:
		// If the weights differ, Envoy does not sample. It takes turns, by each weight over the calls under way plus one.
		config = &leastrequestv3.LeastRequest{ChoiceCount: uint32Of(loadSamples)}
	case spread > len(leg.Endpoints):
		// Envoy's random balancer ignores weights. A Maglev table follows them closely,
		// and is drawn from at random when the header to hash is absent.
		config = &maglevv3.Maglev{
			TableSize:                 wrapperspb.UInt64(primeFrom(max(500, 10*spread))),
			ConsistentHashingLbConfig: &lbcommonv3.ConsistentHashingLbConfig{HashPolicy: hashOfHeader("x-tappet-absent", nil)},
		}
	default:
		config = &randomv3.Random{}
	}
	return &clusterv3.LoadBalancingPolicy{
		Policies: []*clusterv3.LoadBalancingPolicy_Policy{{TypedExtensionConfig: extension("pick", config)}},
	}
}

func primeFrom(n int) uint64 {
	const largestTable = 5000011
	for n = min(n, largestTable); !big.NewInt(int64(n)).ProbablyPrime(0); {
		n++
	}
	return uint64(n)
}

func primeBelow(n int) int {
	for n--; !big.NewInt(int64(n)).ProbablyPrime(0); {
		n--
	}
	return n
}

func hashOfFunction() []*routev3.RouteAction_HashPolicy {
	return hashOfHeader(":path", &matcherv3.RegexMatchAndSubstitute{
		Pattern:      &matcherv3.RegexMatcher{Regex: `^` + wire.FunctionPrefix + `([^/?]*)\C*`},
		Substitution: `\1`,
	})
}

func hashOfHeader(name string, rewrite *matcherv3.RegexMatchAndSubstitute) []*routev3.RouteAction_HashPolicy {
	return []*routev3.RouteAction_HashPolicy{{PolicySpecifier: &routev3.RouteAction_HashPolicy_Header_{
		Header: &routev3.RouteAction_HashPolicy_Header{HeaderName: name, RegexRewrite: rewrite},
	}}}
}
