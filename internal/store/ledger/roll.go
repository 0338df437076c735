package ledger

import (
	"errors"
	"io/fs"
	"log/slog"
	"maps"
	"path/filepath"
	"sync"
	"time"

	"tappet/internal/observe/audit"
	"tappet/internal/store"
)

// Roll is the workers and peers that a control plane has seen, so that an audit can name those that have gone.
// It is safe for concurrent use.
type Roll struct {
	path string
	log  *slog.Logger

	mu   sync.Mutex
	roll audit.Roll
	// isNew says that there was no roll, and unwritten that the file is behind.
	isNew, unwritten, failed bool
}

// OpenRoll reads the roll in a state folder. If it cannot, the roll begins anew, and audits say so.
func OpenRoll(stateDir string, log *slog.Logger) *Roll {
	r := &Roll{path: filepath.Join(stateDir, "roll.json"), log: log}
	if err := store.ReadFile(r.path, &r.roll); err != nil {
		if !errors.Is(err, fs.ErrNotExist) {
			log.Warn("starting without a file that cannot be read", "file", r.path, "error", err)
		}
		r.roll = audit.Roll{}
		r.isNew = true
	}
	r.roll.Workers = writable(r.roll.Workers)
	r.roll.Peers = writable(r.roll.Peers)
	return r
}

func writable(all map[string]audit.Presence) map[string]audit.Presence {
	if all == nil {
		return map[string]audit.Presence{}
	}
	return all
}

// Note records who is there now. The first note says whether calls may have run before it.
func (r *Roll) Note(now time.Time, mayHaveRun bool, workers, peers map[string]audit.Presence) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.isNew {
		r.isNew = false
		r.unwritten = true
		if mayHaveRun {
			r.roll.Begins = now
		}
	}
	r.note(now, r.roll.Workers, workers)
	r.note(now, r.roll.Peers, peers)
	if !r.unwritten {
		return
	}
	err := store.WriteFile(r.path, r.roll)
	if err != nil && !r.failed {
		r.log.Error("cannot write the roll of workers for the audit; still trying", "error", err)
	}
	r.unwritten, r.failed = err != nil, err != nil
}

func (r *Roll) note(now time.Time, known, present map[string]audit.Presence) {
	last := now.Truncate(time.Hour).Add(time.Hour)
	for name, p := range present {
		was, isKnown := known[name]
		p.First, p.Last = now, last
		if isKnown {
			p.First = was.First
			p.Direct = p.Direct || was.Direct
		}
		if p.Zone != was.Zone || p.Direct != was.Direct || p.Last.After(was.Last) {
			known[name] = p
			r.unwritten = true
		}
	}
	maps.DeleteFunc(known, func(_ string, p audit.Presence) bool { return now.Sub(p.Last) > audit.Kept })
}

// Copy returns the roll of the control plane with a label.
func (r *Roll) Copy(label string) audit.Roll {
	r.mu.Lock()
	defer r.mu.Unlock()
	roll := audit.Roll{
		Plane: label, Begins: r.roll.Begins, Workers: maps.Clone(r.roll.Workers), Peers: maps.Clone(r.roll.Peers),
	}
	if r.isNew {
		roll.Begins = time.Now()
	}
	return roll
}
