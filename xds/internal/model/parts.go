package model

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"maps"
	"math"

	"tappet/policy"
)

// part is what one plan compiles to. Tags with equal plans share it, and so do generations.
type part struct {
	Network
	route Route
}

type partKey [sha256.Size]byte

// routeOf compiles a plan only if neither this network nor the earlier one has it, and adds what it needs to this one.
func (c compiler) routeOf(plan policy.Plan, earlier Network) Route {
	key := c.keyOf(plan)
	if p := c.parts[key]; p != nil {
		return p.route
	}
	p, known := earlier.parts[key]
	if !known {
		own := c
		own.Network = Network{Gateway: NewProxy(), Controllers: map[string]*Proxy{}}
		p = &part{own.Network, own.route(plan)}
	}
	c.parts[key] = p
	c.Gateway.merge(p.Gateway, !known)
	for label, controller := range p.Controllers {
		c.controller(label).merge(controller, !known)
	}
	return p.route
}

// merge makes a part that is still our own drop its copies of steps that others have.
func (p *Proxy) merge(other *Proxy, own bool) {
	for name, step := range other.Steps {
		if shared, has := p.Steps[name]; !has {
			p.Steps[name] = step
		} else if own {
			other.Steps[name] = shared
		}
	}
	maps.Copy(p.Walks, other.Walks)
	maps.Copy(p.Picks, other.Picks)
	maps.Copy(p.Upstreams, other.Upstreams)
}

// keyOf covers all that route reads.
func (c compiler) keyOf(plan policy.Plan) partKey {
	key := make(content, 0, 4096).text(string(c.manner)).flags(c.waits, c.awaits, c.passOver)
	for _, stage := range plan.Stages {
		key = c.describe(key.text(string(stage.Order)), stage.Blocks)
	}
	return sha256.Sum256(key)
}

func (c compiler) describe(key content, nodes []policy.Node) content {
	key = key.number(len(nodes))
	for _, n := range nodes {
		key = key.text(string(n.Order)).number(n.Weight).flags(n.Offer != nil, n.Controller != "")
		if n.Controller != "" {
			key = key.text(n.Controller).endpoint(c.controllers[n.Controller])
		}
		if o := n.Offer; o != nil {
			key = key.endpoint(
				c.workers[o.Worker],
			).text(
				o.Controller,
			).flags(
				o.Share.OneCall,
			).number(
				o.Share.MemoryParts,
			).rule(
				o.Rule,
			)
			var direct []byte
			if profile, isDirect := c.direct[o.Worker]; isDirect {
				// These are our own plain types, which always encode.
				direct, _ = json.Marshal(profile)
			}
			key = key.text(string(direct))
		}
		key = c.describe(c.describe(key, n.Children), n.StandIns)
	}
	return key
}

// content is values in a form that no other values share, for hashing.
type content []byte

func (c content) number(n int) content     { return binary.AppendVarint(c, int64(n)) }
func (c content) text(text string) content { return append(c.number(len(text)), text...) }

func (c content) flags(flags ...bool) content {
	for _, set := range flags {
		c = append(c, 0)
		if set {
			c[len(c)-1] = 1
		}
	}
	return c
}

func (c content) endpoint(e Endpoint) content {
	return c.text(e.Label).text(e.Address).text(e.ServerName).text(e.Offer).number(e.Weight).flags(e.Direct)
}

func (c content) rule(r policy.Rule) content {
	c = binary.AppendUvarint(binary.AppendUvarint(c, math.Float64bits(r.CapacityUsed)), math.Float64bits(r.MaxLatency))
	c = c.number(r.MaxConcurrent).number(len(r.Affinity))
	for _, tag := range r.Affinity {
		c = c.text(tag)
	}
	return c
}

func (c content) step(s Step) content {
	c = c.text(string(s.Pick)).flags(s.Ejects, s.PassesOver)
	for _, e := range s.Endpoints {
		c = c.endpoint(e)
	}
	return c
}
