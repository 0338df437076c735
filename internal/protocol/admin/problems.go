package admin

import (
	"fmt"
	"maps"
	"slices"

	"tappet/internal/analysis/proof"
	"tappet/internal/spec"
)

// Problem is something that an operator should act on.
type Problem struct {
	Kind ProblemKind `json:"kind"`
	// Subject names the member, function or tag that it is about. It may be empty.
	Subject string `json:"subject,omitempty"`
	Text    string `json:"text"`
}

// Subject names a member or a control plane in a problem.
func Subject(role spec.Role, label string) string { return string(role) + " " + label }

// ProblemKind groups problems for metrics and alerts.
type ProblemKind string

// ProblemKinds has every kind, so that each has a metric before its first problem.
var ProblemKinds []ProblemKind

func problemKind(name ProblemKind) ProblemKind {
	ProblemKinds = append(ProblemKinds, name)
	return name
}

// docs/guides/troubleshooting.md says what each kind means.
var (
	ProblemCannotStart         = problemKind("cannot_start")
	ProblemCertificateExpired  = problemKind("certificate_expired")
	ProblemCertificateExpiring = problemKind("certificate_expiring")
	ProblemControlPlane        = problemKind("control_plane")
	ProblemCredentials         = problemKind("credentials")
	ProblemDown                = problemKind("down")
	ProblemInvariant           = problemKind("invariant")
	ProblemFunction            = problemKind("function")
	ProblemOtherRelease        = problemKind("other_release")
	ProblemQueue               = problemKind("queue")
	ProblemTrigger             = problemKind("trigger")
	ProblemRejected            = problemKind("rejected")
	ProblemShedding            = problemKind("shedding")
	ProblemTopology            = problemKind("topology")
	ProblemTurnedAway          = problemKind("turned_away")
)

// AddProblem lists a problem, which also gives it a metric and fails "status --check".
func (s *Status) AddProblem(kind ProblemKind, subject, format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	s.Problems = append(s.Problems, text)
	s.ProblemDetails = append(s.ProblemDetails, Problem{Kind: kind, Subject: subject, Text: text})
}

// AddImpliedProblems lists what the other fields show to be wrong. The first release leaves that to the client.
func (s *Status) AddImpliedProblems() {
	for _, f := range s.Functions {
		if f.Problem != "" {
			s.AddProblem(ProblemFunction, f.Name, "%s: %s", f.Name, f.Problem)
		}
	}
	for _, i := range s.Invariants {
		if i.Verdict == proof.Broken {
			s.AddProblem(ProblemInvariant, i.Name, "the invariant %s is broken", i.Name)
		}
	}
	for role, m := range s.Members() {
		subject := Subject(spec.Role(role), m.Label)
		if m.Shedding != "" {
			s.AddProblem(ProblemShedding, subject, "the %s sheds load, since %s", subject, m.Shedding)
		}
		if m.Rejected != "" {
			s.AddProblem(ProblemRejected, subject, "the %s rejected its configuration: %s", subject, m.Rejected)
		}
		if m.Load != nil && m.Load.Credentials != "" {
			s.AddProblem(ProblemCredentials, subject, "on the %s: %s", subject, m.Load.Credentials)
		}
		if m.Load != nil {
			for _, function := range slices.Sorted(maps.Keys(m.Load.Problems)) {
				s.AddProblem(ProblemFunction, function, "%s on %s: %s", function, m.Label, m.Load.Problems[function])
			}
			for _, function := range slices.Sorted(maps.Keys(m.Load.Kept)) {
				s.AddProblem(ProblemFunction, function, "%s on %s: the old revision still serves, since %s",
					function, m.Label, m.Load.Kept[function])
			}
		}
	}
}

// StaleProblem is the text for a control plane whose Status.Stale is set.
const StaleProblem = "Consul cannot be reached or believed, so the last good topology is served"
