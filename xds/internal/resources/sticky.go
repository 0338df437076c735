package resources

import (
	"strings"

	routev3 "github.com/envoyproxy/go-control-plane/envoy/config/route/v3"

	"tappet/internal/spec"
	"tappet/xds/internal/model"
)

// hashOfKey hashes a call's sticky key, or the function's name if it has none.
// Each proxy reads the key from the call itself, so none needs a header from the one before.
func hashOfKey(sticky spec.Sticky) []*routev3.RouteAction_HashPolicy {
	key := &routev3.RouteAction_HashPolicy{Terminal: true}
	switch {
	case sticky.Header != "":
		key.PolicySpecifier = &routev3.RouteAction_HashPolicy_Header_{
			Header: &routev3.RouteAction_HashPolicy_Header{HeaderName: sticky.Header},
		}
	case sticky.Query != "":
		key.PolicySpecifier = &routev3.RouteAction_HashPolicy_QueryParameter_{
			QueryParameter: &routev3.RouteAction_HashPolicy_QueryParameter{Name: sticky.Query},
		}
	case sticky.Cookie != "":
		// With no TTL, Envoy sets no cookie of its own.
		key.PolicySpecifier = &routev3.RouteAction_HashPolicy_Cookie_{
			Cookie: &routev3.RouteAction_HashPolicy_Cookie{Name: sticky.Cookie},
		}
	default:
		return hashOfFunction()
	}
	return append([]*routev3.RouteAction_HashPolicy{key}, hashOfFunction()...)
}

// keyDraws is how often Envoy must draw to find every member of a leg that goes by a sticky key.
// It is zero for any other leg.
// Maglev's redraws change only the hash's low bits, so a power of two of them reads that many entries in a row.
// That must be the whole table, since a member's entries may lie together.
func keyDraws(leg model.Leg) int {
	if leg.Pick != model.ByKey {
		return 0
	}
	draws := 4096
	for draws < 4*len(leg.Endpoints) {
		draws *= 2
	}
	return draws
}

// keyTableSize changes only past a thousand members, since another size moves nearly every key.
// Tables of controllers have a size of their own, or each controller would use only a part of its workers' table.
func keyTableSize(leg model.Leg) uint64 {
	size := primeBelow(keyDraws(leg))
	if strings.HasPrefix(leg.Endpoints[0].Offer, model.RelayPrefix) {
		size = primeBelow(size)
	}
	return uint64(size)
}
