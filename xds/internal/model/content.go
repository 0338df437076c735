package model

import (
	"encoding/binary"
	"math"

	"tappet/internal/protocol/wire"
	"tappet/internal/spec"
	"tappet/policy"
)

// content is an unambiguous encoding of values, for hashing.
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
	c = c.text(e.Label).text(e.Address).text(e.ServerName).text(e.Offer).number(e.Weight)
	// Any other endpoint keeps the encoding of the first release, so that its control planes give legs the same names.
	if e.Current {
		return append(c, wire.Protocol)
	}
	return c.flags(e.Direct)
}

func (c content) rule(r policy.Rule) content {
	c = binary.AppendUvarint(binary.AppendUvarint(c, math.Float64bits(r.CapacityUsed)), math.Float64bits(r.MaxLatency))
	c = c.number(r.MaxConcurrent).number(len(r.Affinity))
	for _, tag := range r.Affinity {
		c = c.text(tag)
	}
	return c
}

func (c content) sticky(s spec.Sticky) content { return c.text(s.Header).text(s.Query).text(s.Cookie) }

func (c content) leg(s Leg) content {
	c = c.text(string(s.Pick)).flags(s.Ejects, s.PassOver)
	if s.Last {
		c = c.text("last")
	}
	if s.Sampled {
		c = c.text("sampled")
	}
	if s.Pick == ByKey {
		c = c.sticky(s.Key)
	}
	for _, e := range s.Endpoints {
		c = c.endpoint(e)
	}
	return c
}
