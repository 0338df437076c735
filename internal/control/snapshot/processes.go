package snapshot

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"golang.org/x/mod/semver"

	"tappet/internal/protocol/admin"
	"tappet/internal/protocol/link"
	"tappet/internal/spec"
)

// process is a control plane, an invoker or a proxy's supervisor that is connected now.
type process struct {
	admin.Process
	role  spec.Role
	label string
}

func processOf(report *link.Report) admin.Process {
	return admin.Process{TappetVersion: report.TappetVersion, Expiries: report.Certificates}
}

func (s *Snapshot) processes() iter.Seq[process] {
	return func(yield func(process) bool) {
		for _, plane := range s.controlPlanes() {
			if !yield(process{plane.Process, spec.RoleControl, cmp.Or(plane.Label, plane.Address)}) {
				return
			}
		}
		for key, seen := range s.Roster.Members {
			if seen.Linked && !yield(process{processOf(seen.Report), key.Role, key.Label}) {
				return
			}
		}
	}
}

// addOtherReleases compares with the newest control plane, and not with this one, so that all of them agree.
func (s *Snapshot) addOtherReleases(status *admin.Status) {
	newest := slices.MaxFunc(status.ControlPlanes, func(a, b admin.ControlPlane) int {
		return cmp.Or(semver.Compare(a.TappetVersion, b.TappetVersion), cmp.Compare(a.TappetVersion, b.TappetVersion))
	}).TappetVersion
	others := map[string][]string{}
	for p := range s.processes() {
		if p.TappetVersion != newest {
			others[p.TappetVersion] = append(others[p.TappetVersion], admin.Subject(p.role, p.label))
		}
	}
	for _, version := range slices.Sorted(maps.Keys(others)) {
		status.AddProblem(admin.ProblemOtherRelease, cmp.Or(version, "unknown"),
			"on another release of Tappet (%s) than the newest control plane (%s): %s",
			cmp.Or(version, "one that reports no version"), newest, firstFew(others[version]))
	}
}

// firstFew keeps a problem to one line, however many members have it.
func firstFew(names []string) string {
	const most = 10
	slices.Sort(names)
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}
