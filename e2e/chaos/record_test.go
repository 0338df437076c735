package chaos

import (
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"tappet/e2e/chaos/history"
)

// record is the history as it is written.
type record struct {
	began time.Time
	// answered counts the calls that a gateway answered.
	answered atomic.Int64

	mu sync.Mutex
	history.History
	// open has the faults that are under way, by target.
	open map[string]*entry
	// versions has the number under which each release was stored.
	versions []int64
}

// entry is a fault that is under way. The record's mutex guards it.
type entry struct {
	history.Fault
	target string
	blinds bool
}

func newRecord() *record {
	// Growing a list of a million would hold everyone up.
	room := *wantedCalls * 3 / 2
	return &record{
		began: time.Now(),
		History: history.History{
			Layout:   layout,
			Calls:    make([]history.Call, 0, room),
			Runs:     make([]history.Run, 0, room),
			Readings: map[string][]history.Reading{},
		},
		open: map[string]*entry{},
	}
}

func (r *record) now() history.Time { return time.Since(r.began) }

func (r *record) write(change func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change()
}

func (r *record) begin(f fault) *entry {
	e := &entry{history.Fault{Name: f.name, Effect: f.effect, Parts: f.parts, Mended: history.Never}, f.target, f.blinds}
	r.write(func() { e.From, r.open[f.target] = r.now(), e })
	return e
}

func (r *record) end(e *entry) {
	r.write(func() {
		e.To = r.now()
		r.Faults = append(r.Faults, e.Fault)
		delete(r.open, e.target)
	})
}

func (r *record) openOn(target string) (e *entry) {
	r.write(func() { e = r.open[target] })
	return e
}

// blind reports whether a fault may be keeping news from a control plane, or from its proxies.
func (r *record) blind() (blind bool) {
	r.write(func() {
		for _, e := range r.open {
			blind = blind || e.blinds && e.Mended == history.Never
		}
	})
	return blind
}

// take returns the history so far. Faults and calls must have ended.
func (r *record) take() *history.History {
	r.mu.Lock()
	defer r.mu.Unlock()
	taken := r.History
	taken.Runs = slices.Clone(taken.Runs)
	taken.Readings = maps.Clone(taken.Readings)
	taken.Releases = slices.Clone(taken.Releases)
	for i := range taken.Releases {
		taken.Releases[i].Replaced = maps.Clone(taken.Releases[i].Replaced)
		taken.Releases[i].Superseded = maps.Clone(taken.Releases[i].Superseded)
	}
	return &taken
}
