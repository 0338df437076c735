package control

import (
	"context"
	"time"

	"tappet/internal/control/roster"
	"tappet/internal/control/snapshot"
)

// rejoinTime is how long a control plane that has restarted gives members and peers to come back. Until then it
// cannot know who is serving, or what. They retry about once a second.
const rejoinTime = 2 * time.Second

// noteRestart returns when that time is over. It is at once if the store is empty, so that a new system starts quickly.
func (s *state) noteRestart(now time.Time) time.Time {
	if s.rejoinedAt.IsZero() && s.stored != nil {
		s.rejoinedAt = now
		if s.stored.Release != nil && !s.options.Supervised {
			s.rejoinedAt = now.Add(rejoinTime)
		}
	}
	return s.rejoinedAt
}

// awaitRejoin returns the roster once it is complete enough to number a release by.
// An empty store may be a lost one too, unless the first members to come hold no release either.
func (p *Plane) awaitRejoin(ctx context.Context) (roster.View, error) {
	latest, err := p.loop.await(ctx, func(s *snapshot.Snapshot) bool {
		if p.options.Supervised {
			return true
		}
		isNew := s.Stored != nil && len(s.Roster.Members) > 0 && !anyHoldsRelease(s.Roster)
		isOver := s.Roster.Time.Sub(p.started) >= rejoinTime || p.rejoined.Load()
		return !s.Roster.Time.Before(s.RejoinedAt) && (isNew || isOver)
	})
	if err == nil {
		p.rejoined.Store(true)
	}
	return latest.Roster, err
}

func anyHoldsRelease(view roster.View) bool {
	for range heldOrigins(view) {
		return true
	}
	return false
}
