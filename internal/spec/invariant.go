package spec

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"tappet/internal/source"
)

// MaxInvariants is how many invariants a release may have.
const MaxInvariants = 10_000

// Invariant is a promise about every state of a system.
// It has exactly one of OnlyIn, NeverOn, Survives and NeverTogether.
type Invariant struct {
	Name string `json:"name"`
	// Tag and Function say which calls are meant. With only a function, those are all that it can be given.
	Tag      string `json:"tag,omitempty"`
	Function string `json:"function,omitempty"`

	OnlyIn  *Places `json:"only_in,omitempty"`
	NeverOn *Places `json:"never_on,omitempty"`
	// LaterSteps extends those two to the steps of a chain that follow one with the tag.
	LaterSteps bool `json:"later_steps,omitempty"`
	// Gateways extends their zones to the gateway that a call arrives at.
	Gateways bool   `json:"gateways,omitempty" feature:"invariant_gateways"`
	Survives []Loss `json:"survives,omitempty"`
	// NeverTogether is two tags, or one tag twice.
	NeverTogether []string `json:"never_together,omitempty"`
}

// Places returns those of OnlyIn or NeverOn, or nil.
func (i Invariant) Places() *Places { return cmp.Or(i.OnlyIn, i.NeverOn) }

// Confines reports whether it is an only_in or a never_on.
func (i Invariant) Confines() bool { return i.Places() != nil }

// Places is the members that any of its lists takes in.
type Places struct {
	Zones       []string `json:"zones,omitempty"`
	Sets        []string `json:"sets,omitempty"`
	Workers     []string `json:"workers,omitempty"`
	Controllers []string `json:"controllers,omitempty"`
}

// Empty reports whether nothing is listed.
func (p Places) Empty() bool { return len(p.Zones)+len(p.Sets)+len(p.Workers)+len(p.Controllers) == 0 }

// HasWorker reports whether the worker is among the places.
func (p Places) HasWorker(w Profile) bool {
	return slices.Contains(p.Zones, w.Zone) || slices.Contains(p.Workers, w.Label) ||
		slices.ContainsFunc(w.Sets, func(set string) bool { return slices.Contains(p.Sets, set) })
}

// HasController reports whether the controller is among the places.
func (p Places) HasController(c Profile) bool {
	return slices.Contains(p.Zones, c.Zone) || slices.Contains(p.Controllers, c.Label)
}

// Loss is a kind of thing of which any one may be lost.
type Loss string

// Losing a zone loses its workers and its controllers.
const (
	LoseWorker     Loss = "worker"
	LoseController Loss = "controller"
	LoseZone       Loss = "zone"
)

// Losses returns the values that survives may take.
func Losses() []Loss { return []Loss{LoseWorker, LoseController, LoseZone} }

// Check says why the invariant cannot be judged.
func (i Invariant) Check() error {
	claims := slices.DeleteFunc([]bool{i.OnlyIn != nil, i.NeverOn != nil, len(i.Survives) > 0, len(i.NeverTogether) > 0},
		func(stated bool) bool { return !stated })
	switch pair, subject := len(i.NeverTogether) > 0, i.Tag != "" || i.Function != ""; {
	case len(claims) != 1:
		return errors.New("an invariant takes exactly one of only_in, never_on, survives and never_together")
	case pair && len(i.NeverTogether) != 2:
		return errors.New("never_together takes two tags")
	case pair && subject:
		return errors.New("never_together names its own tags, so it takes no tag or function")
	case !pair && !subject:
		return errors.New("an invariant needs a tag or a function")
	case i.LaterSteps && (i.Function != "" || i.OnlyIn == nil && i.NeverOn == nil):
		return errors.New("later_steps is for only_in or never_on of a tag alone")
	case i.Gateways && (!i.Confines() || len(i.Places().Zones) == 0):
		return errors.New("gateways is for an only_in or never_on that lists zones")
	case slices.ContainsFunc(i.Survives, func(l Loss) bool { return !slices.Contains(Losses(), l) }):
		return errors.New("survives takes worker, controller or zone")
	}
	for _, places := range []*Places{i.OnlyIn, i.NeverOn} {
		if places != nil && (places.Empty() || slices.Contains(places.Zones, "")) {
			return errors.New("it names no place")
		}
	}
	return nil
}

// CheckInvariants checks a release's list.
func CheckInvariants(invariants []Invariant) error {
	if len(invariants) > MaxInvariants {
		return fmt.Errorf("there may be at most %d invariants", MaxInvariants)
	}
	seen := map[string]bool{}
	for _, i := range invariants {
		if err := source.CheckName(i.Name); err != nil {
			return fmt.Errorf("the name of an invariant %w", err)
		}
		if err := i.Check(); err != nil {
			return fmt.Errorf("invariant %q: %w", i.Name, err)
		}
		if seen[i.Name] {
			return fmt.Errorf("two invariants are named %q", i.Name)
		}
		seen[i.Name] = true
	}
	return nil
}

// CheckReason says why a text will not do as the reason for forcing a change.
func CheckReason(reason string) error {
	const longest = 300
	switch {
	case strings.TrimSpace(reason) == "":
		return errors.New("forcing a change takes a reason")
	case len(reason) > longest:
		return fmt.Errorf("a reason has at most %d bytes", longest)
	}
	return nil
}
