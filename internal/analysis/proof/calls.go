package proof

import (
	"cmp"
	"maps"
	"slices"

	"tappet/internal/protocol/wire"
	"tappet/internal/spec"
	"tappet/policy"
)

// Call is one placement: the tag that decides it and, where that is known, the function.
type Call struct {
	Tag      string `json:"tag"`
	Function string `json:"function,omitempty"`
	// Chain is set if the call is a step of one, and After if it follows an asynchronous call to that function.
	Chain string `json:"chain,omitempty"`
	After string `json:"after,omitempty"`
}

// place returns the tag that places a call which names the given one, or the code of the gateway's refusal.
func (s *System) place(tag string) (placed, refusal string) {
	switch {
	case s.Parsed.HasTag(tag):
		return tag, ""
	case tag == "" || s.Settings.UnknownTagIsDefault:
		return policy.DefaultTag, ""
	}
	return "", wire.UnknownTag.Code
}

func (s *System) function(name string) (spec.Function, bool) {
	f, defined := s.Functions[name]
	if !defined {
		f, defined = s.Functions[spec.AnyFunction]
	}
	return f, defined
}

// calls returns what a request comes to: one call, or one for each step of a chain. Either name may be empty.
func (s *System) calls(function, tag string) (calls []Call, refusal string) {
	f, defined := s.function(function)
	switch {
	case function == "":
	case !defined:
		return nil, wire.UnknownFunction.Code
	case f.Tag != "" && tag != "" && tag != f.Tag:
		return nil, wire.TagConflict.Code
	default:
		tag = cmp.Or(f.Tag, tag)
	}
	if tag, refusal = s.place(tag); refusal != "" {
		return nil, refusal
	}
	if function == "" {
		return []Call{{Tag: tag}}, ""
	}
	return slices.Concat(s.steps(function, tag, "")...), ""
}

// steps lists the calls of a function in the order of their start. Those of one step may run side by side.
func (s *System) steps(function, tag, chain string) (steps [][]Call) {
	f, _ := s.function(function)
	tag = cmp.Or(f.Tag, tag)
	if len(f.Chain) == 0 {
		return [][]Call{{{Tag: tag, Function: function, Chain: chain}}}
	}
	for _, step := range f.Chain {
		if len(step) == 1 {
			steps = append(steps, s.steps(step[0], tag, cmp.Or(chain, function))...)
			continue
		}
		var beside []Call
		for _, name := range step {
			beside = append(beside, slices.Concat(s.steps(name, tag, cmp.Or(chain, function))...)...)
		}
		steps = append(steps, beside)
	}
	return steps
}

// withFollowUps is steps for an asynchronous call. Its follow-ups count as further steps, and inherit its tag.
func (s *System) withFollowUps(function, tag string) [][]Call {
	return append(s.steps(function, tag, ""), s.followUps(function, tag, maxFollowUps)...)
}

// maxFollowUps ends a circle, in a release that has not been checked.
const maxFollowUps = 10

func (s *System) followUps(function, tag string, left int) (steps [][]Call) {
	f, _ := s.function(function)
	if left == 0 {
		return nil
	}
	tag = cmp.Or(f.Tag, tag)
	for _, next := range f.FollowUps() {
		for _, step := range s.steps(next, tag, "") {
			for i := range step {
				step[i].After = function
			}
			steps = append(steps, step)
		}
		steps = append(steps, s.followUps(next, tag, left-1)...)
	}
	return steps
}

// subjects returns the calls that an invariant applies to. A function that is not pinned can be given any tag.
func (s *System) subjects(i spec.Invariant) (calls []Call, refusal string) {
	if f, defined := s.function(i.Function); i.Tag != "" || f.Tag != "" || !defined {
		return s.calls(i.Function, i.Tag)
	}
	for _, tag := range s.Parsed.Tags() {
		more, _ := s.calls(i.Function, tag)
		calls = append(calls, more...)
	}
	return calls, ""
}

// carried returns the chain steps that have other tags but get the data of a call with this one. Those are the pinned
// steps of a chain that has the tag or would take it from its caller. With later, they include every step that follows
// one with the tag.
func (s *System) carried(tag string, later bool) (calls []Call) {
	for _, chain := range s.chains {
		// A function with follow-ups is like a chain of it and them. That has no pin, although the function may.
		pin := ""
		if len(s.Functions[chain].Chain) > 0 {
			pin = s.Functions[chain].Tag
		}
		open := slices.ContainsFunc(slices.Concat(s.withFollowUps(chain, "")...), func(c Call) bool { return c.Tag == "" })
		given := []string{tag}
		if open && later {
			given = s.Parsed.Tags()
		}
		for _, callers := range given {
			carries := pin == tag || open && callers == tag
			for _, step := range s.withFollowUps(chain, callers) {
				for _, call := range step {
					if carries && call.Tag != tag {
						calls = append(calls, call)
					}
				}
				carries = carries || later && slices.ContainsFunc(step, func(c Call) bool { return c.Tag == tag })
			}
		}
	}
	return calls
}

// runs reports whether the worker has the call's function.
func (s *System) runs(call Call, worker string) bool {
	if call.Function == "" {
		return true
	}
	f, _ := s.function(call.Function)
	w := s.workers[worker]
	if w.Platform == nil {
		return f.Native()
	}
	return f.OnPlatforms && (len(w.Platform.Functions) == 0 || slices.Contains(w.Platform.Functions,
		f.NameOn(call.Function, w.Profile)))
}

// distinct drops calls that are placed as an earlier one is.
func distinct(calls []Call) []Call {
	seen := map[Call]bool{}
	return slices.DeleteFunc(calls, func(c Call) bool {
		key := Call{Tag: c.Tag, Function: c.Function}
		defer func() { seen[key] = true }()
		return seen[key]
	})
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
