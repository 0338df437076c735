// Package model turns plans into steps and walks: the shape that Envoy needs, without Envoy's types.
//
// Everything is named by its content. Under one name nothing changes but health, since a call that is
// halfway through a step would lose count if the members changed.
package model

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"tappet/internal/protocol/node"
)

// Name prefixes, which tell a proxy and the rollout what a cluster is for.
const (
	// StepPrefix is for steps.
	StepPrefix = "step."
	// TagPrefix is for the clusters that a gateway's routes lead to.
	TagPrefix = "tag."
	// RelayPrefix is for walks that another proxy asks for by name.
	RelayPrefix = "relay."
	// ProbePrefix is for walks that go on only when a connection fails, and not after a refusal.
	ProbePrefix = "probe."
	// ReachPrefix is for walks over one upstream, and UpstreamPrefix for those.
	ReachPrefix    = "reach."
	UpstreamPrefix = "upstream."
)

// Pick is how a step chooses among the endpoints that the call has not tried.
type Pick string

// The picks. Both follow the endpoints' weights.
const (
	AtRandom   Pick = "random"
	ByFunction Pick = "function"
)

// Endpoint is somewhere to make an offer.
type Endpoint struct {
	Label string
	// Address is empty for the gateway's own relay.
	Address    string
	ServerName string
	Offer      string
	Weight     int
	// Direct leads to the proxy's own listener for platforms. Address then only stands for the worker's health.
	Direct bool
}

// Step is a group of endpoints with no order of their own.
type Step struct {
	Pick      Pick
	Endpoints []Endpoint
	// Ejects lets the proxy pass over an endpoint whose connections or checks fail.
	Ejects bool
	// PassesOver lets it do the same, briefly, with one that keeps refusing.
	PassesOver bool
}

// Local reports whether the endpoint is inside the proxy.
func (e Endpoint) Local() bool { return e.Direct || e.Address == "" }

// Spread is the total weight over the smallest: about how many draws it takes to meet the lightest endpoint.
func (s Step) Spread() int {
	total, smallest := 0, 1<<30
	for _, e := range s.Endpoints {
		total, smallest = total+e.Weight, min(smallest, e.Weight)
	}
	return (total + smallest - 1) / smallest
}

// Walk names the step for each attempt. A step stands there once for each of its endpoints.
type Walk []string

// Choice is one of a tag's orders.
type Choice struct {
	Walk   string
	Weight int
}

// Route chooses a walk for the calls of one tag.
type Route struct {
	Choices []Choice
	// Sticky chooses by the function's name, and not by chance.
	Sticky bool
	// Pick names the order that the picker settles, if it is asked.
	// Groups, in place of Choices, are then the attempts as written.
	Pick   string
	Groups []Group
}

// Proxy is all that one proxy needs. Only a gateway has routes.
type Proxy struct {
	Steps  map[string]Step
	Walks  map[string]Walk
	Routes map[string]Route
	// Variants has the routes for functions that go to their instances, as far as there are any.
	Variants  map[Variant]Route
	Picks     map[string]*node.PickTree
	Upstreams map[string]Upstream
	// Management is the walk to a management API, and JWKS the upstream that has an issuer's keys. Either may be empty.
	Management, JWKS string
}

// NewProxy returns a proxy that knows no way to any worker.
func NewProxy() *Proxy {
	return &Proxy{
		Steps: map[string]Step{}, Walks: map[string]Walk{}, Upstreams: map[string]Upstream{},
		Routes: map[string]Route{}, Variants: map[Variant]Route{}, Picks: map[string]*node.PickTree{},
	}
}

// addStep returns the attempts that exhaust the step.
func (p *Proxy) addStep(step Step) Walk {
	hint := "nobody"
	if len(step.Endpoints) > 0 {
		hint = readable(step.Endpoints[0].Label)
	}
	if more := len(step.Endpoints) - 1; more > 0 {
		hint += fmt.Sprintf("+%d", more)
	}
	name := contentName(StepPrefix, hint, string(content{}.step(step)))
	p.Steps[name] = step
	walk := make(Walk, max(len(step.Endpoints), 1))
	for i := range walk {
		walk[i] = name
	}
	return walk
}

func (p *Proxy) addWalk(prefix string, walk Walk) string {
	if len(walk) == 0 {
		walk = p.addStep(Step{Pick: AtRandom})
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
