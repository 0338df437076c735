package scale

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"tappet/internal/util/sorting"
)

// round is the working state of one allocation.
type round struct {
	rule      Rule
	workers   []*worker
	functions []*function
	// tenants holds the functions that want an instance, by tenant.
	tenants [][]*function
	// searches is how many more times the round may look for a new home for an instance.
	searches int
}

type worker struct {
	Worker
	index int
	// free is the room not granted yet. pending is that of instances that run and are wanted, but not granted yet.
	free, pending Room
	// seats has one entry for each function that wants an instance and may use this worker, sorted by tenant.
	seats []*seat
	// poolKey encodes those functions and their tiers. Workers with equal keys form one pool.
	poolKey []byte
	// occupied are the seats that get an Action. At first those are the seats of instances that run here although they
	// are not wanted, or not permitted.
	occupied  []*seat
	contended bool
}

type function struct {
	*Function
	Grant
	index, tenant        int
	weight, tenantWeight float64
	// seats are in order of tier, and homes are the seats of its wanted running instances, best first.
	seats      []seat
	homes      []*seat
	goal       int
	unmovable  bool
	lastPlaced *seat
}

// seat is the allocation's state for one function on one worker: the instances that run there, and those granted.
type seat struct {
	f *function
	w *worker
	// running is ranked as in Action.
	running                []Instance
	tier, keep, guaranteed int
	cpu                    int64
}

func newRound(s Snapshot) (*round, error) {
	r := &round{rule: s.Rule, searches: maxSearches}
	for _, w := range s.Workers {
		if err := w.Capacity.check(); err != nil {
			return nil, fmt.Errorf("worker %q: %w", w.Label, err)
		}
		r.workers = append(r.workers, &worker{Worker: w, free: w.Capacity})
	}
	slices.SortFunc(r.workers, func(a, b *worker) int { return cmp.Compare(a.Label, b.Label) })
	byLabel := make(map[string]*worker, len(r.workers))
	for i, w := range r.workers {
		if byLabel[w.Label] != nil {
			return nil, fmt.Errorf("worker %q is listed twice", w.Label)
		}
		w.index = i
		byLabel[w.Label] = w
	}
	if err := r.addFunctions(s); err != nil {
		return nil, err
	}
	seatOn := make([]*seat, len(r.workers))
	for _, f := range r.functions {
		f.takeSeats(byLabel, seatOn)
	}
	return r, nil
}

func (r *round) addFunctions(s Snapshot) error {
	names := make(map[string]bool, len(s.Functions))
	for i := range s.Functions {
		f := &s.Functions[i]
		if err := f.check(); err != nil {
			return fmt.Errorf("function %q: %w", f.Name, err)
		}
		if err := checkWeight(s.Tenants[f.Tenant]); err != nil {
			return fmt.Errorf("tenant %q: %w", f.Tenant, err)
		}
		if names[f.Name] {
			return fmt.Errorf("function %q is listed twice", f.Name)
		}
		names[f.Name] = true
		r.functions = append(r.functions, &function{
			Function: f, Grant: want(f, s.Rule), weight: cmp.Or(f.Weight, 1), tenantWeight: cmp.Or(s.Tenants[f.Tenant], 1),
		})
	}
	slices.SortFunc(r.functions, func(a, b *function) int {
		return cmp.Or(cmp.Compare(a.Tenant, b.Tenant), cmp.Compare(a.Grant.Name, b.Grant.Name))
	})
	for i, f := range r.functions {
		if i == 0 || f.Tenant != r.functions[i-1].Tenant {
			r.tenants = append(r.tenants, nil)
		}
		f.index = i
		f.tenant = len(r.tenants) - 1
		if f.Wanted > 0 {
			r.tenants[f.tenant] = append(r.tenants[f.tenant], f)
		}
	}
	return nil
}

// takeSeats seats f on each permitted worker that could hold an instance. seatOn is scratch space.
func (f *function) takeSeats(workers map[string]*worker, seatOn []*seat) {
	clear(seatOn)
	tiers := f.Tiers
	listed := 0
	if f.Wanted == 0 {
		tiers = nil
	}
	for _, tier := range tiers {
		listed += len(tier)
	}
	f.seats = make([]seat, 0, listed)
	for tier, labels := range tiers {
		for _, label := range labels {
			if w := workers[label]; w != nil && seatOn[w.index] == nil && w.Capacity.holds(f.Size) {
				f.seats = append(f.seats, seat{f: f, w: w, tier: tier})
				seatOn[w.index] = &f.seats[len(f.seats)-1]
				w.seats = append(w.seats, seatOn[w.index])
				w.poolKey = binary.AppendUvarint(binary.AppendUvarint(w.poolKey, uint64(f.index)), uint64(tier))
			}
		}
	}
	for _, instance := range f.Running {
		w := workers[instance.Worker]
		if w == nil {
			continue
		}
		if seatOn[w.index] == nil {
			seatOn[w.index] = &seat{f: f, w: w}
			w.occupied = append(w.occupied, seatOn[w.index])
		}
		if instance.CPU <= 0 || instance.CPU > f.Size.CPU {
			instance.CPU = f.Size.CPU
		}
		seatOn[w.index].running = append(seatOn[w.index].running, instance)
	}
	for _, s := range seatOn {
		if s != nil && len(s.running) > 1 {
			slices.SortFunc(s.running, func(a, b Instance) int {
				return cmp.Or(cmp.Compare(b.CPU, a.CPU), sorting.TrueFirst(!a.Spare, !b.Spare))
			})
		}
	}
}

func (f *function) perWorker() int { return cmp.Or(f.MaxPerWorker, math.MaxInt) }

func (s *seat) fits() bool { return s.w.free.holds(s.f.Size) && s.keep < s.f.perWorker() }

// grant adds n full instances, or takes them away.
func (s *seat) grant(n int) {
	s.keep += n
	s.f.Granted += n
	s.cpu += int64(n) * s.f.Size.CPU
	s.f.CPU += int64(n) * s.f.Size.CPU
	s.w.free = s.w.free.plus(s.f.Size, -n)
}
