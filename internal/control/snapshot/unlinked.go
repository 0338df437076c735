package snapshot

import (
	"fmt"
	"slices"

	"tappet/discovery"

	"tappet/internal/control/roster"
	"tappet/internal/protocol/admin"
	"tappet/internal/spec"
)

// unlinkedProblems are about those that were turned away here, or that vanished while this control plane watched, and
// about direct workers. A peer may have seen none of that, and so is told.
func (s *Snapshot) unlinkedProblems() []admin.Problem {
	problems := slices.Clone(s.Roster.Rejections)
	for key, seen := range s.Roster.Members {
		if seen.Linked || seen.Leaving || seen.Absence <= roster.RelinkGrace {
			continue
		}
		for _, problem := range certificateProblems(key.Role, key.Label, seen.Certificates, s.Roster.Time) {
			if problem.Kind == admin.ProblemCertificateExpired && problem.Subject != caSubject {
				problems = append(problems, problem)
			}
		}
		if key.Role == spec.RoleGateway {
			problems = append(problems, down(key.Role, key.Label))
		}
	}
	return append(problems, s.directCredentialsProblems()...)
}

func (s *Snapshot) directCredentialsProblems() (problems []admin.Problem) {
	for _, label := range s.RejectedCredentials {
		if slices.ContainsFunc(s.Topology.Workers, func(w discovery.Member) bool { return w.Label == label && w.Direct() }) {
			subject := admin.Subject(spec.RoleWorker, label)
			text := fmt.Sprintf("on the %s: the platform rejected the credentials at the last call", subject)
			problems = append(problems, admin.Problem{Kind: admin.ProblemCredentials, Subject: subject, Text: text})
		}
	}
	return problems
}

func down(role spec.Role, label string) admin.Problem {
	subject := admin.Subject(role, label)
	text := fmt.Sprintf(`the %s is down or out of reach: if it has gone for good, use "tappet forget"`, subject)
	return admin.Problem{Kind: admin.ProblemDown, Subject: subject, Text: text}
}

// addUnlinkedProblems leaves out what is said of a process that has connected since, at whatever address.
func (s *Snapshot) addUnlinkedProblems(status *admin.Status) {
	var problems []admin.Problem
	for _, plane := range s.planes() {
		problems = append(problems, plane.Unlinked...)
	}
	if len(problems) == 0 {
		return
	}
	connected := map[string]bool{}
	for p := range s.processes() {
		connected[admin.Subject(p.role, p.label)] = true
	}
	addDistinct(status, slices.DeleteFunc(problems, func(p admin.Problem) bool { return connected[p.Subject] }))
}

// addDownMembers covers workers and controllers. One that was drained or has left is down on purpose.
func addDownMembers(status *admin.Status) {
	var problems []admin.Problem
	for role, m := range status.Members() {
		if role != string(spec.RoleGateway) && !m.Healthy && !m.Draining && !m.Direct() {
			problems = append(problems, down(spec.Role(role), m.Label))
		}
	}
	addDistinct(status, problems)
}
