package resources

import (
	"maps"
	"slices"

	routev3 "github.com/envoyproxy/go-control-plane/envoy/config/route/v3"
	"google.golang.org/protobuf/types/known/anypb"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"tappet/internal/protocol/wire"
	"tappet/internal/spec"
	"tappet/policy"
	"tappet/xds/internal/model"
)

// tagRoutes makes the routes of one class of functions.
type tagRoutes struct {
	gateway  *model.Proxy
	settings spec.Settings
	closures spec.Closures
	version  int64
	stock    bool
	// queues says that the gateway's supervisor has a queue for asynchronous calls.
	queues bool
	// chainPins is the spec.HashChainPins of the functions.
	chainPins string
	traits
	retry *routev3.RetryPolicy
}

// lead gives a host its routes. Envoy builds every host anew for each change,
// so those of pinned functions are kept small.
func (r tagRoutes) lead(host *routev3.VirtualHost, tagHeader string) {
	if r.pin == "" {
		host.Matcher = r.byTag(tagHeader)
		return
	}
	if invariant := r.closures.Closing(r.closedAs, r.pin); invariant != "" {
		host.Routes = []*routev3.Route{r.forbidden(r.pin, invariant)}
		return
	}
	other := anyPath()
	for _, tag := range []string{r.pin, ""} {
		differs := equal(tagHeader, tag)
		differs.InvertMatch, other.Headers = true, append(other.Headers, differs)
	}
	conflict := &routev3.Route_DirectResponse{DirectResponse: &routev3.DirectResponseAction{Status: conflictStatus}}
	host.Routes = []*routev3.Route{{Name: r.pin, Match: other, Action: conflict}, r.route(r.pin)}
	if r.closures.Any() {
		// The tag that the call names may be a forbidden one.
		leaveBodyUnread(host.Routes[0])
	}
}

func (r tagRoutes) choice() tagChoice {
	untagged := r.route(policy.DefaultTag)
	if slices.Contains(r.settings.TagFrom, spec.TagFromBody) && r.closures.Closing(r.closedAs, "") == "" {
		// A call takes this route until its body has been read, and that may name another tag.
		readBody(untagged)
	}
	return tagChoice{
		tags:     slices.Collect(maps.Keys(r.gateway.Routes)),
		known:    r.route,
		untagged: untagged,
		other: func(named string) *routev3.Route {
			if r.settings.UnknownTagIsDefault {
				return untagged
			}
			return unknownTag(named)
		},
	}
}

func unknownTag(named string) *routev3.Route {
	return failureRoute("", wire.UnknownTag, `the script has no tag "`+named+`"`)
}

func anyPath() *routev3.RouteMatch {
	return &routev3.RouteMatch{PathSpecifier: &routev3.RouteMatch_Prefix{}}
}

// route is named for its tag, which is how invokers, error messages and metrics learn it.
func (r tagRoutes) route(tag string) *routev3.Route {
	if invariant := r.closures.Closing(r.closedAs, tag); invariant != "" {
		return r.forbidden(tag, invariant)
	}
	if r.chain && r.stock {
		return failureRoute(tag, wire.NoWorker, "this gateway has no supervisor to run chains")
	}
	plan := r.gateway.Routes[tag]
	if r.preference != (model.Preference{}) {
		plan = r.gateway.Variants[model.Variant{Preference: r.preference, Tag: tag}]
	}
	// The invoker times calls, since it knows when each one starts.
	action := &routev3.RouteAction{Timeout: durationpb.New(0), RateLimits: limitsOf(tag, r.settings.Gateway)}
	route := &routev3.Route{
		Name:                 tag,
		Match:                anyPath(),
		Action:               &routev3.Route_Route{Route: action},
		TypedPerFilterConfig: map[string]*anypb.Any{},
	}
	if plan.Rules != "" && !r.chain {
		route.RequestHeadersToAdd = headerOptions{setHeader(wire.RulesHeader, literally(plan.Rules))}
	}
	switch {
	case r.chain:
		toRunner(route, r.version)
	case plan.Pick != "":
		pick(route, plan, r.retry)
	case len(plan.Choices) == 1:
		action.ClusterSpecifier = &routev3.RouteAction_Cluster{Cluster: plan.Choices[0].Walk}
	default:
		chooseAmong(action, plan, r.preference.Sticky)
	}
	if r.shortcut {
		r.offerShortcut(route, plan.Start)
	}
	authorize(route, tag, r.settings.Gateway)
	return route
}

func chooseAmong(action *routev3.RouteAction, plan model.Route, sticky spec.Sticky) {
	choices := &routev3.WeightedCluster{}
	for _, c := range plan.Choices {
		choices.Clusters = append(choices.Clusters,
			&routev3.WeightedCluster_ClusterWeight{Name: c.Walk, Weight: uint32Of(c.Weight)})
	}
	if plan.Sticky {
		choices.RandomValueSpecifier = &routev3.WeightedCluster_UseHashPolicy{UseHashPolicy: wrapperspb.Bool(true)}
		action.HashPolicy = hashOfKey(sticky)
	}
	action.ClusterSpecifier = &routev3.RouteAction_WeightedClusters{WeightedClusters: choices}
}
