package scale

import (
	"cmp"
	"slices"

	"tappet/internal/util/arith"
)

// maxPasses bounds how often room that functions do not need is divided again. What remains is handed out as surplus.
const maxPasses = 8

// pool is the workers that the same functions may use, each in the same tier. A zone is usually one pool.
type pool struct {
	workers []*worker
	// seats are those on its first worker.
	seats []*seat
	contest
	// grain is the greatest common divisor of the sizes of their instances.
	grain              Room
	capacity, pressure float64
}

// stake is a function's claim on a pool.
type stake struct {
	*claim
	tier int
}

// share sets each function's guarantee, and its share of both resources.
func (r *round) share() {
	pools := r.pools()
	stakes := make([][]stake, len(r.functions))
	for i, f := range r.functions {
		stakes[i] = make([]stake, 0, min(len(f.seats), len(pools)))
	}
	for _, p := range pools {
		p.guarantee()
	}
	for _, f := range r.functions {
		f.Guaranteed = min(f.Guaranteed, f.Wanted)
	}
	r.shareResource(pools, stakes, func(room *Room) *int64 { return &room.CPU })
	r.shareResource(pools, stakes, func(room *Room) *int64 { return &room.Memory })
}

func (r *round) pools() (pools []*pool) {
	byKey := map[string]*pool{}
	for _, w := range r.workers {
		p := byKey[string(w.poolKey)]
		if p == nil {
			p = &pool{seats: w.seats}
			p.contest = newContest(p.seats)
			for _, s := range p.seats {
				p.grain = Room{arith.GCD(p.grain.CPU, s.f.Size.CPU), arith.GCD(p.grain.Memory, s.f.Size.Memory)}
			}
			byKey[string(w.poolKey)] = p
			pools = append(pools, p)
		}
		p.workers = append(p.workers, w)
	}
	return pools
}

// usable leaves out the room that no mix of instances could fill.
func (p *pool) usable(w *worker) Room {
	return w.Capacity.plus(Room{w.Capacity.CPU % max(p.grain.CPU, 1), w.Capacity.Memory % max(p.grain.Memory, 1)}, -1)
}

// guarantee counts the whole instances in each function's part of each worker. These always fit side by side.
func (p *pool) guarantee() {
	for i := range p.functions {
		p.functions[i].limit = 1
	}
	p.divide(1)
	for _, w := range p.workers {
		usable := p.usable(w)
		for i, like := range p.seats {
			f := like.f
			part := p.functions[i].part
			if room := (Room{whole(part * float64(usable.CPU)), whole(part * float64(usable.Memory))}); room.holds(f.Size) {
				w.seats[i].guaranteed = min(room.count(f.Size), f.perWorker())
				f.Guaranteed += w.seats[i].guaranteed
			}
		}
	}
}

// whole rounds down, with a tolerance for floating-point error.
func whole(amount float64) int64 { return int64(min(amount*(1+1e-14), 1<<62)) }

// shareResource divides every pool. A function that is offered more than it wants keeps the offers that it prefers,
// and the pools are divided again.
func (r *round) shareResource(pools []*pool, stakes [][]stake, of func(*Room) *int64) {
	for _, p := range pools {
		p.open(of)
	}
	// Within a tier, a function takes from the least contested pool first.
	pools = slices.Clone(pools)
	slices.SortStableFunc(pools, func(a, b *pool) int { return cmp.Compare(a.pressure, b.pressure) })
	for i := range stakes {
		stakes[i] = stakes[i][:0]
	}
	for _, p := range pools {
		for i, s := range p.seats {
			stakes[s.f.index] = append(stakes[s.f.index], stake{&p.functions[i], s.tier})
		}
	}
	for pass, again := 0, true; again && pass < maxPasses; pass++ {
		again = false
		for _, p := range pools {
			p.divide(p.capacity)
		}
		for i, f := range r.functions {
			demand := float64(f.Wanted) * float64(*of(&f.Size))
			offered := 0.0
			for _, s := range stakes[i] {
				offered += s.part
			}
			*of(&f.Share) = whole(min(offered, demand))
			if offered > demand*(1+1e-9) {
				again = true
				keepOffers(stakes[i], demand, len(f.Tiers))
			}
		}
	}
}

// keepOffers lowers a function's claims to the offers that cover its demand, the earliest tiers first.
func keepOffers(stakes []stake, demand float64, tiers int) {
	for _, s := range stakes {
		s.limit = 0
	}
	for tier := 0; tier < tiers && demand > 0; tier++ {
		for _, s := range stakes {
			if s.tier == tier {
				s.limit = min(s.part, demand)
				demand -= s.limit
			}
		}
	}
}

// open sets the pool's capacity and its claims.
func (p *pool) open(of func(*Room) *int64) {
	p.capacity, p.pressure = 0, 0
	for i, s := range p.seats {
		size := *of(&s.f.Size)
		instances := min(s.f.Wanted, min(s.f.perWorker(), maxInstances)*len(p.workers))
		p.functions[i].limit = float64(instances) * float64(size)
		p.pressure += p.functions[i].limit
	}
	for _, w := range p.workers {
		usable := p.usable(w)
		p.capacity += float64(*of(&usable))
	}
	p.pressure /= max(p.capacity, 1)
}
