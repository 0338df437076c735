package scale

import (
	"cmp"
	"encoding/binary"
	"slices"
)

// maxPasses bounds how often unwanted offers are handed round again. What is left after that goes out as surplus.
const maxPasses = 8

// pool is the workers that the same functions may use, each in the same tier. A zone is usually one pool.
type pool struct {
	workers []*worker
	// seats are those on its first worker.
	seats []*seat
	contest
	// grain is the greatest common divisor of their sizes.
	grain              Room
	capacity, pressure float64
}

// stake is a function's claim on a pool.
type stake struct {
	*claim
	pool *pool
	tier int
}

// share sets each function's guarantee, and its share of both resources.
func (r *round) share() {
	pools := r.pools()
	stakes := make([][]stake, len(r.functions))
	for _, p := range pools {
		p.guarantee()
		for i, s := range p.seats {
			stakes[s.f.index] = append(stakes[s.f.index], stake{&p.functions[i], p, s.tier})
		}
	}
	for _, f := range r.functions {
		f.Guaranteed = min(f.Guaranteed, f.Wanted)
	}
	r.shareResource(pools, stakes, func(room *Room) *int64 { return &room.CPU })
	r.shareResource(pools, stakes, func(room *Room) *int64 { return &room.Memory })
}

func (r *round) pools() (pools []*pool) {
	byUsers := map[string]*pool{}
	var key []byte
	for _, w := range r.workers {
		key = key[:0]
		for _, s := range w.seats {
			if s.f.Wanted > 0 {
				key = binary.AppendUvarint(binary.AppendUvarint(key, uint64(s.f.index)), uint64(s.tier))
			}
		}
		p := byUsers[string(key)]
		if p == nil {
			p = &pool{seats: slices.DeleteFunc(slices.Clone(w.seats), func(s *seat) bool { return s.f.Wanted == 0 })}
			p.contest = newContest(p.seats)
			for _, s := range p.seats {
				p.grain = Room{gcd(p.grain.CPU, s.f.Size.CPU), gcd(p.grain.Memory, s.f.Size.Memory)}
			}
			byUsers[string(key)], pools = p, append(pools, p)
		}
		p.workers = append(p.workers, w)
	}
	return pools
}

func gcd(a, b int64) int64 {
	for b != 0 {
		a, b = b, a%b
	}
	return a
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
		i, usable := 0, p.usable(w)
		for _, s := range w.seats {
			if s.f.Wanted == 0 {
				continue
			}
			part := p.functions[i].part
			room := Room{whole(part * float64(usable.CPU)), whole(part * float64(usable.Memory))}
			if room.holds(s.f.Size) {
				s.guaranteed = min(room.count(s.f.Size), s.f.perWorker())
				s.f.Guaranteed += s.guaranteed
			}
			i++
		}
	}
}

// whole rounds down, but not for the error of a division.
func whole(amount float64) int64 { return int64(min(amount*(1+1e-14), 1<<62)) }

// shareResource divides every pool. A function that is offered more than it wants keeps the offers that it prefers,
// and the pools are divided again.
func (r *round) shareResource(pools []*pool, stakes [][]stake, of func(*Room) *int64) {
	for _, p := range pools {
		p.open(of)
	}
	for _, own := range stakes {
		slices.SortStableFunc(own, func(a, b stake) int {
			return cmp.Or(cmp.Compare(a.tier, b.tier), cmp.Compare(a.pool.pressure, b.pool.pressure))
		})
	}
	for pass, again := 0, true; again && pass < maxPasses; pass++ {
		again = false
		for _, p := range pools {
			p.divide(p.capacity)
		}
		for i, f := range r.functions {
			demand, offered := float64(f.Wanted)*float64(*of(&f.Size)), 0.0
			for _, s := range stakes[i] {
				offered += s.part
			}
			*of(&f.Share) = whole(min(offered, demand))
			if offered > demand*(1+1e-9) {
				again = true
				for _, s := range stakes[i] {
					s.limit = min(s.part, demand)
					demand -= s.limit
				}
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
