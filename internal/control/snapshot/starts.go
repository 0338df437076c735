package snapshot

import (
	"cmp"
	"maps"
	"slices"

	"tappet/internal/protocol/admin"
	"tappet/internal/spec"
	"tappet/policy"
)

// addUnstartable lists each function that has no instance anywhere, and that every healthy worker of its tag has
// failed to start or is too small for. A function that is not pinned is judged by the default tag.
func (s *Snapshot) addUnstartable(status *admin.Status) {
	if s.Target == nil {
		return
	}
	inUse := map[string]admin.Member{}
	for _, w := range status.Workers {
		if w.Healthy && !w.Draining {
			inUse[w.Label] = w
		}
	}
	byTag := map[string][]admin.Member{}
	for _, name := range s.suspects(inUse) {
		f := s.Target.Release.Functions[name]
		tag := cmp.Or(f.Tag, policy.DefaultTag)
		if _, known := byTag[tag]; !known {
			byTag[tag] = s.workersOf(tag, inUse)
		}
		workers := byTag[tag]
		able := func(w admin.Member) bool { return whyNoStart(w, name, f) == "" }
		if len(workers) > 0 && !slices.ContainsFunc(workers, able) {
			status.AddProblem(admin.ProblemCannotStart, name, "no worker can start the function %s: on %s: %s",
				name, workers[0].Label, whyNoStart(workers[0], name, f))
		}
	}
}

// suspects names the functions that have no instance, and that some worker may be unable to start. Only they are
// worth a plan.
func (s *Snapshot) suspects(workers map[string]admin.Member) (names []string) {
	failing := map[string]bool{}
	running := map[string]bool{}
	var smallest spec.Load
	for _, w := range workers {
		if w.Load == nil {
			continue
		}
		for name := range w.Load.Problems {
			failing[name] = true
		}
		for name, instances := range w.Load.Instances {
			running[name] = running[name] || instances > 0
		}
		smallest.Memory = min(cmp.Or(smallest.Memory, w.Load.Memory), w.Load.Memory)
		smallest.CPUs = min(cmp.Or(smallest.CPUs, w.Load.CPUs), w.Load.CPUs)
	}
	for name, f := range s.Target.Release.Functions {
		if f.Starts() && !running[name] && (failing[name] || f.Memory > smallest.Memory || f.CPU > smallest.CPUs) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// workersOf returns those of the workers that a tag leads to from any gateway's zone, sorted.
func (s *Snapshot) workersOf(tag string, workers map[string]admin.Member) []admin.Member {
	zones := map[string]bool{"": true}
	for _, gateway := range s.gateways() {
		zones[gateway.Zone] = true
	}
	topology := s.Target.Config.Topology()
	found := map[string]admin.Member{}
	for zone := range zones {
		for _, stage := range s.Target.Release.Parsed.Plan(tag, &topology, zone).Stages {
			for offer := range (policy.Node{Children: stage.Blocks}).Offers() {
				if w, isKnown := workers[offer.Worker]; isKnown {
					found[w.Label] = w
				}
			}
		}
	}
	return slices.SortedFunc(maps.Values(found), func(a, b admin.Member) int { return cmp.Compare(a.Label, b.Label) })
}

// whyNoStart returns "" if the worker may be able to start the function.
func whyNoStart(w admin.Member, name string, f spec.Function) string {
	switch {
	case w.Load == nil || w.Platform != nil:
		return ""
	case f.Memory > w.Load.Memory:
		return "one instance needs more memory than the worker has"
	case f.CPU > w.Load.CPUs:
		return "one instance needs more cpu than the worker has"
	}
	return w.Load.Problems[name]
}
