package revision

import (
	"math/rand/v2"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"tappet/internal/scheduling/canary"
	"tappet/internal/spec"
)

// Split divides one function's calls during one step of a rollout. It is safe for concurrent use.
type Split struct {
	// New and Old are the two definitions, and NewRevision and OldRevision their names on this worker.
	New, Old                 *spec.Function
	NewRevision, OldRevision string
	// Percent is the new revision's share. Reached says that some step so far covers the worker's zone.
	Percent float64
	Reached bool
	// Cramped says that the worker is too small to run both.
	Cramped bool
	// HasCanary says that the pool has the new revision beside the old one.
	HasCanary atomic.Bool

	*counts
}

// counts outlast a change of catalog within a step.
type counts struct {
	mu   sync.Mutex
	load spec.RolloutLoad
	// stopped says that load.Stopped is set.
	stopped atomic.Bool
}

// NewSplit returns the split of a function that is rolling, or nil if the worker cannot tell its revisions apart.
// Earlier, which may be nil, is the split that it replaces.
func NewSplit(f spec.Function, worker spec.Profile, earlier *Split) *Split {
	s := &Split{New: &f, Old: &f.Rolling.Previous, counts: &counts{}}
	revision := spec.Function.Revision
	if worker.Platform != nil {
		revision = spec.Function.PlatformRevision
	}
	s.NewRevision = revision(*s.New)
	s.OldRevision = revision(*s.Old)
	if s.NewRevision == s.OldRevision {
		return nil
	}
	s.Percent, s.Reached = f.PercentIn(worker.Zone)
	old := max(s.Old.Min, 1)
	s.Cramped = worker.Platform == nil && s.Percent < 100 &&
		(int64(old)*s.Old.Memory+f.Memory > worker.Memory || float64(old)*s.Old.CPU+f.CPU > worker.CPU)
	s.load.Since = f.Rolling.Since
	if earlier == nil {
		return s
	}
	switch seen := earlier.Load(); {
	case seen.Since.Equal(s.load.Since) && earlier.NewRevision == s.NewRevision:
		s.counts = earlier.counts
		s.HasCanary.Store(earlier.HasCanary.Load())
	case earlier.OldRevision == s.OldRevision && earlier.NewRevision == s.NewRevision:
		s.load.Old = seen.Old
	}
	return s
}

// TakesAll reports whether the new revision is the main one on this worker.
func (s *Split) TakesAll() bool { return s.Percent == 100 && !s.stopped.Load() }

// TakesAny reports whether the canary takes calls that did not ask for it.
func (s *Split) TakesAny() bool { return s.Percent > 0 && s.HasCanary.Load() && !s.stopped.Load() }

// Draw reports whether a call falls in the new revision's share, and whether its sticky key decided that.
func (s *Split) Draw(r *http.Request) (isNew, byKey bool) {
	if s.stopped.Load() {
		return false, false
	}
	if key := stickyKey(s.New.Sticky, r); key != "" {
		return canary.Percentile(s.NewRevision, key) < s.Percent, true
	}
	return 100*rand.Float64() < s.Percent, false
}

func stickyKey(sticky spec.Sticky, r *http.Request) string {
	switch {
	case sticky.Header != "":
		return r.Header.Get(sticky.Header)
	case sticky.Query != "":
		_, query, _ := strings.Cut(r.RequestURI, "?")
		values, _ := url.ParseQuery(query)
		return values.Get(sticky.Query)
	case sticky.Cookie != "":
		if cookie, err := r.Cookie(sticky.Cookie); err == nil {
			return cookie.Value
		}
	}
	return ""
}

// Count adds a call. It reports whether that has shown the new revision to be over a limit, so that it takes no more.
// The worker does not wait for a control plane to agree, since its site may be cut off.
func (s *Split) Count(revision string, failed bool, took time.Duration) (stops bool) {
	const judgeSuccessesEvery = 10
	s.mu.Lock()
	defer s.mu.Unlock()
	switch revision {
	case s.OldRevision:
		canary.Count(&s.load.Old, failed, took)
	case s.NewRevision:
		canary.Count(&s.load.New, failed, took)
		if s.load.Stopped != "" || !failed && s.load.New.Calls%judgeSuccessesEvery != 0 {
			return false
		}
		if verdict, why := canary.Judge(*s.New.Rollout, s.load.New, s.load.Old); verdict == canary.Over {
			s.load.Stopped = why
			s.stopped.Store(true)
			return true
		}
	}
	return false
}

func (s *Split) stop(why string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.load.Stopped = why
	s.stopped.Store(true)
}

// Load returns a copy of what the worker has counted.
func (s *Split) Load() spec.RolloutLoad {
	s.mu.Lock()
	defer s.mu.Unlock()
	load := s.load
	load.Cramped = s.Cramped && s.Reached
	load.New = canary.Sum(load.New)
	load.Old = canary.Sum(load.Old)
	return load
}
