package daemon

import (
	"context"
	"sync"
	"time"

	"tappet/internal/protocol/link"
	"tappet/internal/spec"
	"tappet/internal/util/backoff"
)

// resumeAfter gives a control plane the first word, since the catalog on disk may have been replaced meanwhile.
const resumeAfter = 500 * time.Millisecond

// follower puts desired states into effect, from a control plane or else from the disk.
type follower struct {
	*Member
	apply func(desired *link.DesiredState, reprofiled bool)

	// applying guards the rest.
	applying sync.Mutex
	memory   *memory
	told     bool
}

// follow returns once the desired state is on disk too, so that no restart goes back on what has been acked.
func (f *follower) follow(desired *link.DesiredState) {
	f.applying.Lock()
	defer f.applying.Unlock()
	f.told = true
	f.apply(desired, f.reprofile(desired.Profile))
	// A member that stops is drained only for this process. It comes back as it was before.
	if !f.Link.IsLeaving() {
		f.memory.keep(desired)
	}
}

// resume gives a worker its last catalog, unless a control plane is quick to give it one.
func (f *follower) resume(ctx context.Context) {
	if f.Role != spec.RoleWorker || !backoff.Sleep(ctx, resumeAfter) {
		return
	}
	f.applying.Lock()
	defer f.applying.Unlock()
	if f.told {
		return
	}
	last := f.memory.recall()
	if last == nil {
		f.Log.Warn("no functions on disk: taking no calls until a control plane gives some")
		return
	}
	f.Log.Warn("resuming from disk, since no control plane has given a release",
		"version", last.Version, "drained", last.Drained)
	f.apply(last, false)
	f.Link.ReportNow()
}
