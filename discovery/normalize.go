package discovery

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"tappet/internal/util/sorting"
)

// Candidate is a worker or controller that a source has found, before it is known to be valid and distinct.
type Candidate struct {
	Member
	Role Role
	// Origin says where it was found, for a message about it. It may be empty.
	Origin string
	// Leftover marks what a stopped process left behind. If it loses to another, that is not reported.
	Leftover bool
}

// Normalize returns the valid candidates, sorted. Of those that share an address, or a role and a label, it keeps the
// first, so the caller's order is their precedence. Problems says who was left out, and why.
func Normalize(candidates []Candidate) Topology {
	type name struct {
		role  Role
		label string
	}
	var topology Topology
	byName := make(map[name]*Candidate, len(candidates))
	byAddress := make(map[string]*Candidate, len(candidates))
	for i := range candidates {
		c := &candidates[i]
		if err := c.check(); err != nil {
			topology.Problems = append(topology.Problems, c.leftOut(err.Error()))
			continue
		}
		if winner := cmp.Or(byName[name{c.Role, c.Label}], byAddress[c.Address]); winner != nil {
			if !c.Leftover {
				topology.Problems = append(topology.Problems, c.leftOut(c.clashWith(winner)))
			}
			continue
		}
		byName[name{c.Role, c.Label}] = c
		// Several direct workers may stand for one platform.
		if c.Address != "" && !c.Direct() {
			byAddress[c.Address] = c
		}
		if c.Role == RoleWorker {
			topology.Workers = append(topology.Workers, c.Member)
		} else {
			topology.Controllers = append(topology.Controllers, c.Member)
		}
	}
	return topology.Sorted()
}

// Normalized is Normalize for a topology that a Source has published. Healthy members take precedence.
func (t Topology) Normalized() Topology {
	candidates := make([]Candidate, 0, len(t.Workers)+len(t.Controllers))
	for _, m := range t.Workers {
		candidates = append(candidates, Candidate{Member: m, Role: RoleWorker})
	}
	for _, m := range t.Controllers {
		candidates = append(candidates, Candidate{Member: m, Role: RoleController})
	}
	slices.SortStableFunc(candidates, func(a, b Candidate) int { return sorting.TrueFirst(a.Healthy, b.Healthy) })
	normal := Normalize(candidates)
	normal.Problems = slices.Sorted(slices.Values(append(normal.Problems, t.Problems...)))
	normal.Stale = t.Stale
	return normal
}

func (c *Candidate) check() error {
	if c.Role != RoleWorker && c.Role != RoleController {
		return errors.New("only workers and controllers are members of a topology")
	}
	return cmp.Or(c.Check(), c.CheckAddress())
}

func (c *Candidate) clashWith(winner *Candidate) string {
	shared := "address"
	if c.Role == winner.Role && c.Label == winner.Label {
		shared = "label"
	}
	return fmt.Sprintf("%s %q at %s has the same %s", winner.Role, winner.Label, winner.Address, shared)
}

func (c *Candidate) leftOut(why string) string {
	origin := ""
	if c.Origin != "" {
		origin = " (" + c.Origin + ")"
	}
	return fmt.Sprintf("%s %.128q at %.128s%s is left out: %s", c.Role, c.Label, c.Address, origin, why)
}
