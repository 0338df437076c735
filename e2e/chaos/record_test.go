package chaos

import (
	"maps"
	"net/rpc"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"tappet/e2e/chaos/history"
	"tappet/internal/testbed"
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
}

// entry is a fault that is under way. The record's mutex guards it.
type entry struct {
	history.Fault
	target string
	blinds bool
}

func newRecord() *record {
	return &record{began: time.Now(), History: history.History{Layout: layout}, open: map[string]*entry{}}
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
	taken.Releases = slices.Clone(taken.Releases)
	for i := range taken.Releases {
		taken.Releases[i].Replaced = maps.Clone(taken.Releases[i].Replaced)
	}
	return &taken
}

// Every worker's host has the witness at this address, so the host says where a call ran, and not Tappet.
const (
	witnessIP      = "198.51.100.7"
	witnessAddress = witnessIP + ":7000"
)

// Witness records the runs on one worker.
type Witness struct {
	record *record
	worker string
}

// Start is called by a function before it does anything else.
func (w Witness) Start(call int, run *int) error {
	w.record.write(func() {
		*run = len(w.record.Runs)
		w.record.Runs = append(w.record.Runs, history.Run{Call: call, Worker: w.worker, At: w.record.now()})
	})
	return nil
}

func (s *system) startWitness(network *testbed.Network, worker string) {
	network.AddLocalAddress(s.hosts[worker], witnessIP)
	listener, err := s.hosts[worker].Listen(witnessAddress)
	testbed.Must(s.t, err)
	s.t.Cleanup(func() { _ = listener.Close() })
	server := rpc.NewServer()
	testbed.Must(s.t, server.Register(Witness{s.record, worker}))
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go server.ServeConn(conn)
		}
	}()
}
