package proof

import (
	"slices"
	"sync"

	"tappet/internal/spec"
	"tappet/policy"
)

// Fences is what a release's enforced invariants keep each tag's calls away from. It is safe for concurrent use.
type Fences struct {
	release *System
	byTag   map[string][]tagFence
}

// tagFence is an invariant, with those of its calls that one tag places.
type tagFence struct {
	invariant *spec.Invariant
	calls     []Call
}

// NewFences enforces each only_in and never_on of the content, except those named.
func NewFences(content spec.Content, script *policy.Script, unenforced []string) *Fences {
	f := &Fences{release: New(content, script, Site{}), byTag: map[string][]tagFence{}}
	skipped := setOf(unenforced)
	for n, i := range content.Invariants {
		if !i.Confines() || skipped[i.Name] {
			continue
		}
		calls := map[string][]Call{}
		for _, call := range f.release.fenced(i) {
			calls[call.Tag] = append(calls[call.Tag], call)
		}
		for tag, own := range calls {
			f.byTag[tag] = append(f.byTag[tag], tagFence{&content.Invariants[n], own})
		}
	}
	return f
}

// On returns the script whose plans leave out the members of the site that would break an invariant.
func (f *Fences) On(site Site) *policy.Script {
	if len(f.byTag) == 0 {
		return f.release.Parsed
	}
	return f.release.Parsed.Excluding(f.on(site))
}

func (f *Fences) on(site Site) excluder {
	return excluder{f, sync.OnceValue(func() *System {
		s := &System{Content: f.release.Content, Site: site}
		s.indexMembers()
		return s
	})}
}

// excluder implements policy.Excluder. It only reads its system.
type excluder struct {
	*Fences
	system func() *System
}

func (e excluder) ExcludesWorker(tag, label string) bool { return e.barringWorker(tag, label) != nil }

func (e excluder) ExcludesController(tag, label string) bool {
	return e.barringController(tag, label) != nil
}

func (e excluder) barringWorker(tag, label string) *spec.Invariant {
	s := e.system()
	for _, f := range e.byTag[tag] {
		runs := func(call Call) bool { return s.runs(call, label) }
		if s.workers[label] == nil ||
			s.fence(*f.invariant, spec.Places{}).barsWorker(label) && slices.ContainsFunc(f.calls, runs) {
			return f.invariant
		}
	}
	return nil
}

func (e excluder) barringController(tag, label string) *spec.Invariant {
	for _, f := range e.byTag[tag] {
		if e.system().fence(*f.invariant, spec.Places{}).barsController(label) {
			return f.invariant
		}
	}
	return nil
}

// places returns the sets and workers that a tag's fences tell apart. Affinity makes its calls depend on other tags'.
func (f *Fences) places(tag string) (workers, sets []string) {
	if f == nil {
		return nil, nil
	}
	for _, related := range f.release.Parsed.Related(tag) {
		for _, fence := range f.byTag[related] {
			workers = append(workers, fence.invariant.Places().Workers...)
			sets = append(sets, fence.invariant.Places().Sets...)
		}
	}
	return workers, sets
}
