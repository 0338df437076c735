package admin

import (
	"fmt"
	"strings"
)

// Rejections gives Envoy's reason for each proxy that has rejected this version or a later one, and holds neither.
func (s Status) Rejections(version int64) (rejections []string) {
	for role, m := range s.Members() {
		if m.Rejected != "" && m.RejectedVersion >= version && m.Version < version {
			rejections = append(rejections, fmt.Sprintf("the %s %s rejected it: %s", role, m.Label, m.Rejected))
		}
	}
	return rejections
}

// Decided reports whether a version is served everywhere, or has been rejected so that waiting is of no use.
func (s Status) Decided(version int64) bool { return s.Has(version) || len(s.Rejections(version)) > 0 }

// Checking names the workers on which a new revision has yet to start, each with the function.
func (s Status) Checking() (checking []string) {
	for _, w := range s.Workers {
		if w.Load != nil && w.Healthy && len(w.Load.Checking) > 0 {
			checking = append(checking, fmt.Sprintf("%s on %s", strings.Join(w.Load.Checking, ", "), w.Label))
		}
	}
	return checking
}

// InEffect is Decided, once every worker has also checked its new revisions.
func (s Status) InEffect(version int64) bool { return s.Decided(version) && len(s.Checking()) == 0 }

// Holdups says why control planes do not serve this version yet, as far as they know.
func (s Status) Holdups(version int64) (holdups []string) {
	for _, plane := range s.ControlPlanes {
		if plane.Version < version && plane.Holdup != "" {
			holdups = append(holdups, fmt.Sprintf("at the control plane %s: %s", plane.Address, plane.Holdup))
		}
	}
	return holdups
}
