// Package model turns plans into legs and walks: the shape that Envoy needs, without Envoy's types.
//
// A leg is an EDS cluster: endpoints among which Envoy chooses, each with the offer to make there.
// A walk is a composite cluster that names a leg for each attempt of a call.
//
// Everything is named by its content. Under one name nothing changes but health, since a call that is
// halfway through a leg would lose count if the members changed.
package model

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"tappet/internal/protocol/node"
	"tappet/internal/spec"
)

// Name prefixes, which tell a proxy and the rollout what a cluster is for.
const (
	// LegPrefix is for legs. Running proxies and their statistics know them by this prefix, so it cannot change.
	LegPrefix = "step."
	// TagPrefix is for the clusters that a gateway's routes lead to.
	TagPrefix = "tag."
	// RelayPrefix is for walks that another proxy asks for by name.
	RelayPrefix = "relay."
	// ProbePrefix is for walks that go on only when a connection fails, and not after a refusal.
	ProbePrefix = "probe."
	// ReachPrefix is for walks over one upstream, and UpstreamPrefix for those.
	ReachPrefix    = "reach."
	UpstreamPrefix = "upstream."
	// ShortcutPrefix is for the clusters of shortcuts.
	ShortcutPrefix = "shortcut."
)

// Retires reports whether a call may be on a gateway's cluster of this name when its route has gone.
func Retires(cluster string) bool {
	return strings.HasPrefix(cluster, TagPrefix) || strings.HasPrefix(cluster, ShortcutPrefix)
}

// Pick is how a leg chooses among the endpoints that the call has not tried.
type Pick string

// AtRandom picks at random, ByFunction by a hash of the function's name, and ByKey by a hash of the call's sticky key.
// ByLoad prefers an endpoint to which this leg has few calls under way, and may never pick the others.
// All follow the weights.
const (
	AtRandom   Pick = "random"
	ByFunction Pick = "function"
	ByKey      Pick = "key"
	ByLoad     Pick = "load"
)

// Endpoint is somewhere to make an offer.
type Endpoint struct {
	Label string
	// Address is empty for the gateway's own relay.
	Address    string
	ServerName string
	Offer      string
	Weight     int
	// Direct leads to the proxy's own listener for platforms. Address is then only the worker's key for health.
	Direct bool
	// Current says that the member speaks wire.Protocol.
	Current bool
	// Cites says that what is offered there may depend on the route's Rules.
	Cites bool
}

// Leg is a group of endpoints with no order of their own.
type Leg struct {
	Pick      Pick
	Endpoints []Endpoint
	// Ejects turns on outlier ejection, and skips endpoints whose health checks fail.
	Ejects bool
	// PassOver changes only the name, so that it is the one that the first release gives the leg under that setting.
	PassOver bool
	// Sampled says that a walk tries only a few of the endpoints here. Smaller legs then reach them all.
	Sampled bool
	// Last sets a leg of a walk's last pass apart from its twins, since Envoy would not go through one leg twice.
	Last bool
	// Key is set if Pick is ByKey.
	Key spec.Sticky
}

// Local reports whether the endpoint is inside the proxy.
func (e Endpoint) Local() bool { return e.Direct || e.Address == "" }

// HTTP2 reports whether every endpoint speaks it. Envoy takes one protocol for a whole cluster.
func (s Leg) HTTP2() bool {
	return len(s.Endpoints) > 0 && !slices.ContainsFunc(s.Endpoints, func(e Endpoint) bool { return !e.Current })
}

// Spread is the total weight over the smallest: about how many draws it takes to meet the lightest endpoint.
func (s Leg) Spread() int {
	total, smallest := 0, 1<<30
	for _, e := range s.Endpoints {
		total, smallest = total+e.Weight, min(smallest, e.Weight)
	}
	return (total + smallest - 1) / smallest
}

// Walk names the leg for each attempt. A leg is listed once for each of its endpoints, unless it picks ByLoad
// or is Sampled.
type Walk []string

// Choice is one of a tag's orders.
type Choice struct {
	Walk   string
	Weight int
}

// Route chooses a walk for the calls of one tag.
type Route struct {
	Choices []Choice
	// Sticky chooses by the function's name or its sticky key, and not by chance.
	Sticky bool
	// Pick names the pick tree, if the picker orders this route.
	// Groups then replaces Choices, and lists the attempts in the script's order.
	Pick   string
	Groups []Group
	// Room is empty unless its calls wait in the waiting room.
	Room string
	// Rules is the value of wire.RulesHeader. It is empty if no offer cites a rule.
	Rules string
	// Start names the direct workers with which its calls begin, if they can take shortcuts to them.
	Start string
}

// Proxy is all that one proxy needs. Only a gateway has routes.
type Proxy struct {
	Legs   map[string]Leg
	Walks  map[string]Walk
	Routes map[string]Route
	// Variants has the routes for the functions that have a Preference.
	Variants  map[Variant]Route
	Picks     map[string]*node.PickTree
	Upstreams map[string]Upstream
	// Rooms has the node.RoomPlan, as JSON, of each cluster that leads to the waiting room.
	Rooms     map[string]string
	Starts    map[string]Start
	Shortcuts map[string]Shortcut
	// Management is the walk to a management API, and JWKS the upstream that has an issuer's keys. Either may be empty.
	Management, JWKS string
	// Activations is the walk that asks every OpenWhisk for an activation. It may be empty.
	Activations string
}

// NewProxy returns a proxy with no routes or clusters.
func NewProxy() *Proxy {
	return &Proxy{
		Legs: map[string]Leg{}, Walks: map[string]Walk{}, Upstreams: map[string]Upstream{},
		Routes: map[string]Route{}, Variants: map[Variant]Route{}, Picks: map[string]*node.PickTree{},
		Rooms: map[string]string{},
	}
}

func (s Leg) name() string {
	hint := "nobody"
	if len(s.Endpoints) > 0 {
		hint = readable(s.Endpoints[0].Label)
	}
	if more := len(s.Endpoints) - 1; more > 0 {
		hint += fmt.Sprintf("+%d", more)
	}
	return contentName(LegPrefix, hint, string(content{}.leg(s)))
}

// addLeg returns a walk with one attempt for each of the leg's endpoints, or for a sample of them.
func (p *Proxy) addLeg(leg Leg) Walk {
	name := leg.name()
	p.Legs[name] = leg
	if leg.Sampled {
		return slices.Repeat(Walk{name}, sampleSize)
	}
	return slices.Repeat(Walk{name}, max(len(leg.Endpoints), 1))
}

func (p *Proxy) addWalk(prefix string, walk Walk) string {
	if len(walk) == 0 {
		walk = p.addLeg(Leg{Pick: AtRandom})
	}
	hint := strings.Split(walk[0], ".")[1]
	name := contentName(prefix, hint, strings.Join(walk, " "))
	p.Walks[name] = walk
	return name
}

func contentName(prefix, hint, content string) string {
	sum := sha256.Sum256([]byte(content))
	return fmt.Sprintf("%s%s.%x", prefix, hint, sum[:10])
}

// readable keeps what is safe in a cluster's name and in a header.
func readable(label string) string {
	safe := strings.Map(func(r rune) rune {
		if r == '-' || r >= '0' && r <= '9' || r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' {
			return r
		}
		return '_'
	}, label)
	return safe[:min(len(safe), 24)]
}
