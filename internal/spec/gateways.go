package spec

import (
	"cmp"
	"maps"
	"slices"
)

// Closures is the calls that a gateway must refuse, because an invariant with "gateways: true" bars its zone.
type Closures struct {
	functions map[string]Function
	// closed has the name of the invariant. An empty function or tag in a key stands for any.
	closed map[closure]string
	tags   []string
}

type closure struct{ function, tag string }

// ClosuresAt returns those of a gateway in the zone, which may be empty.
func ClosuresAt(zone string, invariants []Invariant, functions map[string]Function) Closures {
	c := Closures{functions: functions, closed: map[closure]string{}}
	tags := map[string]bool{}
	for _, i := range invariants {
		if i.Gateways && i.Confines() && slices.Contains(i.Places().Zones, zone) != (i.OnlyIn != nil) {
			c.closed[closure{c.defining(i.Function), i.Tag}] = i.Name
			tags[i.Tag] = true
		}
	}
	delete(tags, "")
	c.tags = slices.Sorted(maps.Keys(tags))
	return c
}

// defining returns the name under which a function is listed.
func (c Closures) defining(function string) string {
	if _, listed := c.functions[function]; listed || function == "" {
		return function
	}
	return AnyFunction
}

// Any reports whether some call is refused.
func (c Closures) Any() bool { return len(c.closed) > 0 }

// Tags lists the tags that the invariants name. Closing answers alike for all others.
func (c Closures) Tags() []string { return c.tags }

// Closing names the invariant that refuses a call, or is empty.
// The function may be empty, and its pin replaces the tag.
// A function is refused if any of its steps or follow-ups would be, since the gateway holds their bodies.
func (c Closures) Closing(function, tag string) string {
	if !c.Any() {
		return ""
	}
	return c.closing(function, tag, nil)
}

// closing goes through no function twice, since a chain's step may have the chain as its follow-up.
func (c Closures) closing(function, tag string, within []string) string {
	function = c.defining(function)
	f := c.functions[function]
	tag = cmp.Or(f.Tag, tag)
	name := cmp.Or(c.closed[closure{"", tag}], c.closed[closure{function, tag}], c.closed[closure{function, ""}])
	for _, step := range f.Callees() {
		if slices.Contains(within, step) {
			continue
		}
		name = cmp.Or(name, c.closing(step, tag, append(within, function)))
	}
	return name
}
