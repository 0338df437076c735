package spec

import (
	"slices"
	"time"
)

// Revocation shuts out the member with a role and a label.
type Revocation struct {
	Role  Role      `json:"role"`
	Label string    `json:"label"`
	At    time.Time `json:"at"`
	// Readmitted lets in certificates from after At. Earlier ones stay revoked, however often they are renewed.
	Readmitted bool `json:"readmitted,omitempty"`
}

// Revocations has at most one for each member.
type Revocations []Revocation

// Find returns the member's place in the list, or -1.
func (rs Revocations) Find(role Role, label string) int {
	return slices.IndexFunc(rs, func(r Revocation) bool { return r.Role == role && r.Label == label })
}

// Bars reports whether nobody may be this member now.
func (rs Revocations) Bars(role Role, label string) bool {
	i := rs.Find(role, label)
	return i >= 0 && !rs[i].Readmitted
}

// Barred lists the labels of a role that nobody may have now.
func (rs Revocations) Barred(role Role) (labels []string) {
	for _, r := range rs {
		if r.Role == role && !r.Readmitted {
			labels = append(labels, r.Label)
		}
	}
	return labels
}

// Covers reports whether a certificate is revoked whose holder was first given one at a time.
func (rs Revocations) Covers(id Identity, admitted time.Time) bool {
	i := rs.Find(id.Role, id.Label)
	return i >= 0 && (!rs[i].Readmitted || !admitted.After(rs[i].At))
}

// Union keeps the later news of each member, since a control plane that is cut off may tell an earlier.
func (rs Revocations) Union(others Revocations) Revocations {
	both := slices.Clone(rs)
	for _, r := range others {
		switch i := both.Find(r.Role, r.Label); {
		case i < 0:
			both = append(both, r)
		case r.At.After(both[i].At) || r.At.Equal(both[i].At) && r.Readmitted:
			both[i] = r
		}
	}
	return both
}
