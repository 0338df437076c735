package chaos

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"sync"
	"time"

	"tappet/e2e/chaos/history"
	"tappet/internal/protocol/admin"
)

// views is what each control plane last said, unless it has failed to answer since.
type views struct {
	mu     sync.Mutex
	latest map[string]admin.Status
}

func (v *views) current() (statuses []admin.Status) {
	v.mu.Lock()
	defer v.mu.Unlock()
	for _, status := range v.latest {
		statuses = append(statuses, status)
	}
	return statuses
}

func (v *views) of(plane string) (status admin.Status, answers bool) {
	v.mu.Lock()
	defer v.mu.Unlock()
	status, answers = v.latest[plane]
	return status, answers
}

// agree reports whether both control planes answer, and this holds of each.
func (v *views) agree(holds func(admin.Status) bool) bool {
	statuses := v.current()
	return len(statuses) == len(planes) && !slices.ContainsFunc(statuses, func(s admin.Status) bool { return !holds(s) })
}

func member(status admin.Status, label string) admin.Member {
	for _, m := range status.Members() {
		if m.Label == label {
			return m
		}
	}
	return admin.Member{}
}

func (s *system) watch() {
	s.views.latest = map[string]admin.Status{}
	var watchers sync.WaitGroup
	s.t.Cleanup(watchers.Wait)
	for label, api := range s.admins {
		watchers.Go(func() {
			for ; s.t.Context().Err() == nil; time.Sleep(150 * time.Millisecond) {
				ctx, cancel := context.WithTimeout(s.t.Context(), time.Second)
				status, err := api.Status(ctx)
				cancel()
				s.views.mu.Lock()
				s.views.latest[label] = status
				if err != nil {
					delete(s.views.latest, label)
				}
				s.views.mu.Unlock()
				s.noteVersions()
				s.mustHaveNoRejection(status)
			}
		})
	}
}

// mustHaveNoRejection ends the campaign at once, which would otherwise wait minutes for that proxy.
func (s *system) mustHaveNoRejection(status admin.Status) {
	for _, m := range status.Members() {
		if m.Rejected != "" && !s.t.Failed() {
			s.t.Errorf("at %s, %s rejected its configuration: %s", s.record.now(), m.Label, m.Rejected)
		}
	}
}

// noteVersions waits for both control planes, since an Envoy that restarts may take its version from either.
func (s *system) noteVersions() {
	s.record.write(func() {
		for i, version := range s.record.versions[min(1, len(s.record.versions)):] {
			release := s.record.Releases[i]
			for _, gateway := range regulars(layout.Gateways) {
				later := func(status admin.Status) bool {
					return min(status.Version, member(status, gateway).Version) >= version
				}
				if _, seen := release.Replaced[gateway]; !seen && s.views.agree(later) {
					release.Replaced[gateway] = s.record.now()
				}
			}
		}
	})
}

// await is patient enough for several faults in a row to stand in the way.
func (s *system) await(what string, holds func() bool) {
	s.t.Helper()
	for began := time.Now(); !holds(); time.Sleep(50 * time.Millisecond) {
		if s.t.Failed() {
			s.t.FailNow()
		}
		if time.Since(began) > 150*time.Second {
			views, _ := json.Marshal(s.views.current())
			s.t.Fatalf("at %s, gave up waiting for %s\n%s", s.record.now(), what, views)
		}
	}
}

// awaitBack returns when every proxy that has no fault of its own should know that these are back.
// It does not wait for them to be called healthy: one that has a link must be offered what nobody else takes.
func (s *system) awaitBack(labels ...string) {
	s.t.Helper()
	inStep := func(status admin.Status) bool {
		return status.Settled && !slices.ContainsFunc(slices.Concat(labels,
			regulars(layout.Gateways, layout.Controllers)), func(label string) bool {
			m := member(status, label)
			if slices.Contains(labels, label) {
				return !m.Current || m.Draining
			}
			return !m.Current && s.record.openOn(label) == nil
		})
	}
	since := history.Never
	s.await("the return of "+strings.Join(labels, ", "), func() bool {
		if s.record.blind() || !s.views.agree(inStep) {
			since = history.Never
			return false
		}
		since = min(since, s.record.now())
		return s.record.now()-since > time.Second
	})
}
