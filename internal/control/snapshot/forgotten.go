package snapshot

import (
	"fmt"
	"time"

	"tappet/discovery"
	"tappet/internal/control/roster"
	"tappet/internal/source"
	"tappet/internal/spec"
	"tappet/internal/store"
)

// Forgettable returns the dead processes that have a name, or an error if there is none.
// Running says that a live one has the name too.
func (s *Snapshot) Forgettable(name roster.Name) (dead []roster.Key, running bool, err error) {
	members := map[spec.Role][]discovery.Member{
		spec.RoleWorker: s.Topology.Workers, spec.RoleController: s.Topology.Controllers, spec.RoleGateway: s.gateways(),
	}[name.Role]
	var labels []string
	for _, m := range members {
		labels = append(labels, m.Label)
		if m.Label != name.Label {
			continue
		}
		key := roster.KeyOf(name.Role, m)
		switch {
		case m.Direct():
			return nil, false, fmt.Errorf("the worker %q is a direct worker: remove it from the project", name.Label)
		case s.isDead(key, m):
			dead = append(dead, key)
		default:
			running = true
		}
	}
	if len(dead) > 0 {
		return dead, running, nil
	}
	if running {
		return nil, true, fmt.Errorf("the %s %q is running: stop it first, and wait until it shows as down",
			name.Role, name.Label)
	}
	err = fmt.Errorf("no %s is named %q", name.Role, name.Label)
	return nil, false, source.WithSuggestion(err, name.Label, labels)
}

// isDead includes a member that Consul's hold shows as healthy, if we have seen it lose its link.
func (s *Snapshot) isDead(key roster.Key, m discovery.Member) bool {
	seen := s.Roster.Members[key]
	if seen.Linked || len(s.Roster.Proxies[key]) > 0 {
		return false
	}
	return !m.Healthy || s.Topology.Stale && seen.Absence > roster.RelinkGrace
}

// markLasts gives every control plane time to read a mark, and to hear the same from discovery.
const markLasts = time.Minute

// SpentMarks returns the marks of forgotten members that have come back, or that discovery has dropped too.
func (s *Snapshot) SpentMarks() (spent []store.Forgotten) {
	if s.Stored == nil || len(s.Stored.Marks.Forgotten) == 0 {
		return nil
	}
	listedDown := map[roster.Key]bool{}
	for role, m := range roster.Members(&s.Discovered) {
		listedDown[roster.KeyOf(role, *m)] = !m.Healthy
	}
	for _, f := range s.Stored.Marks.Forgotten {
		key := roster.KeyOfForgotten(f)
		needless := !listedDown[key] && !s.Discovered.Stale && s.Roster.Time.Sub(f.At) > markLasts
		if needless || s.Roster.Members[key].Linked {
			spent = append(spent, f)
		}
	}
	return spent
}
