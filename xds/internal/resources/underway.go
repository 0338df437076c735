package resources

import (
	"strconv"

	xdsmatcherv3 "github.com/cncf/xds/go/xds/type/matcher/v3"
	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	routev3 "github.com/envoyproxy/go-control-plane/envoy/config/route/v3"
	"google.golang.org/protobuf/types/known/durationpb"

	"tappet/internal/protocol/wire"
	"tappet/policy"
	"tappet/xds/internal/model"
)

// unlessUnderWay is for a call that names no tag of the script. One that began under an earlier release must not get
// the default tag for that: a chain's step, or a call that was handed back with the tag that it had been given.
func unlessUnderWay(tagHeader string, otherwise *xdsmatcherv3.Matcher_OnMatch) *xdsmatcherv3.Matcher {
	hadTag := allOf(has(wire.ChosenTagHeader), not(headerIs(wire.ChosenTagHeader, policy.DefaultTag)))
	gone := take(unknownTag("%REQ(" + tagHeader + "):200%"))
	// With no tag of its own, it had that of a pin which has been removed.
	handedBack := descend(when(has(tagHeader), gone, take(withFormerTag(tagHeader))))
	return when(hadTag, handedBack, descend(when(has(wire.StepHeader), gone, otherwise)))
}

// withFormerTag routes a call once more, as if it had named the tag that it was given.
// That saves every host a second tree of all the tags.
func withFormerTag(tagHeader string) *routev3.Route {
	return &routev3.Route{
		Match:               anyPath(),
		RequestHeadersToAdd: []*corev3.HeaderValueOption{setHeader(tagHeader, "%REQ("+wire.ChosenTagHeader+")%")},
		Action: &routev3.Route_Route{Route: &routev3.RouteAction{
			ClusterSpecifier: &routev3.RouteAction_Cluster{Cluster: model.Replan},
			Timeout:          durationpb.New(0),
			RetryPolicy:      &routev3.RetryPolicy{NumRetries: uint32Of(0)},
		}},
	}
}

// byTag routes the calls of functions that have no pin. It first sends back a step whose tag follows from other pins
// than this release's, since the tag's name may mean other workers now. The chain runner then asks again.
func (r tagRoutes) byTag(tagHeader string) *xdsmatcherv3.Matcher {
	tags := r.choice().matcher(tagHeader)
	if r.chainPins == "" || r.chain {
		return tags
	}
	repin := failureRoute("", wire.TagConflict, "the chain's pin has changed")
	repin.ResponseHeadersToAdd = append(repin.ResponseHeadersToAdd,
		setHeader(wire.VersionHeader, strconv.FormatInt(r.version, 10)))
	return when(allOf(has(wire.PinsHeader), not(headerIs(wire.PinsHeader, r.chainPins))), take(repin), descend(tags))
}
