package queue

import (
	"fmt"
	"sync"
	"syscall"

	"github.com/dustin/go-humanize"

	"tappet/internal/gateway/queue/callstore"
)

const (
	// mostCalls bounds the memory that the store and the index take.
	mostCalls = 1_000_000
	// recordOverhead is about what a record takes beside its body.
	recordOverhead = 1 << 10
	// leastFree leaves the disk room for the calls that have been accepted to end. NATS stops on a full one.
	leastFree = 128 << 20
)

// space is how full the store is: as last measured, and what has been accepted since.
type space struct {
	mu           sync.Mutex
	calls, bytes int64
	limit        int64
	// failure says why the last measurement could not be made.
	failure error
}

func (s *space) took(bodySize int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls++
	s.bytes += bodySize + recordOverhead
}

func (s *space) check() error {
	const endedCount = `calls that have ended count while they are kept, and "tappet calls purge" removes them`
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.failure != nil:
		return s.failure
	case s.bytes >= s.limit:
		return fmt.Errorf("%w: it holds %s, which is all that --queue-size and the disk allow; %s",
			ErrFull, humanize.IBytes(uint64(s.bytes)), endedCount)
	case s.calls >= mostCalls:
		return fmt.Errorf("%w: it holds %d calls; %s", ErrFull, s.calls, endedCount)
	}
	return nil
}

// measure asks the store how full it is.
func (q *Queue) measure() (callstore.Usage, error) {
	usage, err := q.store.Usage(q.ctx)
	limit := q.options.MaxBytes
	var disk syscall.Statfs_t
	if !q.store.IsShared() && syscall.Statfs(q.options.Store.Dir, &disk) == nil {
		limit = min(limit, max(usage.Bytes+int64(disk.Bavail)*int64(disk.Bsize)-leastFree, 0))
	}
	trouble := ""
	if err != nil {
		trouble = "its store does not answer: " + err.Error()
	}
	q.setTrouble(trouble)
	s := &q.space
	s.mu.Lock()
	defer s.mu.Unlock()
	if err == nil {
		s.calls, s.bytes, s.limit, s.failure = usage.Calls, usage.Bytes, limit, nil
	}
	return usage, err
}

// refuseCalls is for a store that has not answered for long. Callers then learn for certain that nothing was stored.
func (s *space) refuseCalls() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.failure = fmt.Errorf("%w: its store does not answer", ErrUnavailable)
}
