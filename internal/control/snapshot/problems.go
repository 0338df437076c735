package snapshot

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"tappet/internal/protocol/admin"
	"tappet/internal/spec"
)

// addProblems completes a status. Each problem is one call of status.AddProblem, and is found anew each time, so it
// clears with its cause. What only this control plane can know belongs in ownProblems, which peers are told.
func (s *Snapshot) addProblems(status *admin.Status) {
	for _, text := range s.Topology.Problems {
		status.AddProblem(admin.ProblemTopology, "", "%s", text)
	}
	s.addControlPlaneProblems(status)
	s.addCertificateProblems(status)
	s.addUnlinkedProblems(status)
	addDownMembers(status)
	s.addUnstartable(status)
	s.addOtherReleases(status)
	s.addLackingGateways(status)
	s.addQueueProblems(status)
	status.AddImpliedProblems()
}

// ownProblems are those of this control plane itself.
func (s *Snapshot) ownProblems() []string {
	problems := slices.Clone(s.Problems)
	if s.Topology.Stale {
		problems = append(problems, admin.StaleProblem)
	}
	if s.Behind {
		problems = append(problems, fmt.Sprintf(
			"this control plane is stuck at version %d, and hands its members to a peer that has a newer one", s.Version()))
	}
	return problems
}

// addControlPlaneProblems names the control planes that have a problem, unless all of them have it.
func (s *Snapshot) addControlPlaneProblems(status *admin.Status) {
	planes := s.planes()
	affected := map[string][]string{}
	for _, address := range slices.Sorted(maps.Keys(planes)) {
		for _, text := range planes[address].Problems {
			affected[text] = append(affected[text], address)
		}
	}
	for _, text := range slices.Sorted(maps.Keys(affected)) {
		if addresses := affected[text]; len(addresses) < len(planes) {
			text = fmt.Sprintf("at %s: %s", strings.Join(addresses, ", "), text)
		}
		status.AddProblem(admin.ProblemControlPlane, "", "%s", text)
	}
}

// addDistinct lists each problem once, in an order that does not depend on who found it.
func addDistinct(status *admin.Status, problems []admin.Problem) {
	slices.SortFunc(problems, func(a, b admin.Problem) int { return cmp.Compare(a.Text, b.Text) })
	for _, p := range slices.Compact(problems) {
		status.AddProblem(p.Kind, p.Subject, "%s", p.Text)
	}
}

func (s *Snapshot) addLackingGateways(status *admin.Status) {
	if s.Target == nil {
		return
	}
	if needed := s.Target.Release.Features(spec.RoleGateway); len(needed) > 0 {
		for _, gateway := range s.Lacking(spec.RoleGateway, needed) {
			status.AddProblem(admin.ProblemOtherRelease, "",
				"%s, so its chains and costs are out of date; upgrade it", gateway)
		}
	}
}
