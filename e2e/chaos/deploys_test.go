package chaos

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"tappet/internal/protocol/admin"
)

// deploy ships an edit, takes its rollout through a step, and ends it with the action.
// One that it will abort follows an edit that cannot start.
func deploy(end admin.RolloutAction) kind {
	return func(s *system, random *rand.Rand) fault {
		code := fmt.Sprint("edit ", random.Uint32())
		f := fault{name: "deploy and " + string(end), target: "script", hold: s.pace.hold(random)}
		f.strike = func(*entry) func() {
			if *released {
				return nil
			}
			before := s.code
			if end == admin.Abort {
				s.deployBroken()
			}
			s.code = code
			s.apply(s.script)
			time.Sleep(f.hold)
			s.moveRollout(admin.Promote, func(r admin.Rollout) bool { return r.Step == 1 })
			return func() {
				s.moveRollout(end, func(admin.Rollout) bool { return true })
				if end == admin.Abort {
					s.code = before
				}
			}
		}
		return f
	}
}

// deployBroken goes round the check of apply, so that each worker's own must keep the old revision.
// A worker that finds it broken aborts its rollout.
func (s *system) deployBroken() {
	s.code = "broken"
	s.applyAs(s.script, s.script, "--skip-check")
	s.awaitRollouts(func(admin.Rollout) bool { return true }, func(string) {})
}

// endRollouts leaves each function with one revision, and so with as many instances as at the start.
func (s *system) endRollouts() {
	s.moveRollout(admin.Finish, func(admin.Rollout) bool { return true })
}

// moveRollout acts for as long as a rollout is at such a point.
func (s *system) moveRollout(action admin.RolloutAction, isDue func(admin.Rollout) bool) {
	s.awaitRollouts(isDue, func(plane string) {
		if known, _ := s.views.of(plane); slices.ContainsFunc(known.Rollouts, isDue) {
			_, _ = s.admins[plane].MoveRollout(s.t.Context(), admin.MoveRollout{Function: shipped, Action: action})
		}
	})
}

// awaitRollouts returns when neither control plane has such a rollout, and takes the version that they then serve.
func (s *system) awaitRollouts(isUnwanted func(admin.Rollout) bool, ask func(plane string)) {
	s.askUntil("the rollout to move on", func(latest admin.Status) bool {
		moved := s.views.agree(func(status admin.Status) bool {
			return status.Version == latest.Version && status.Version >= s.version &&
				!slices.ContainsFunc(status.Rollouts, isUnwanted)
		})
		if moved {
			s.version = latest.Version
		}
		return moved
	}, ask)
}
