package scaling

import (
	"container/heap"
	"math/rand/v2"
	"time"

	"tappet/internal/scheduling/scale"
)

// patience is how many seconds a call waits before it is refused.
const patience = 10

// call has its times in seconds. work is how long it runs on a full instance.
type call struct{ arrival, work float64 }

type instance struct {
	scale.Instance
	// freeAt is when it has started, or has finished its call.
	freeAt float64
	// took and level describe the call that it runs, which the estimator hears of only when it ends.
	took, level float64
}

// function is a function under way, with one queue for all its instances.
type function struct {
	Function
	settings  *Settings
	random    *rand.Rand
	estimator scale.Estimator
	queue     []call
	byWorker  [][]*instance
	ending    []*instance
	tally
}

// serve runs one second. Arrivals and their work depend on the seed alone, so all settings meet the same calls.
func (f *function) serve(second int) {
	end := float64(second + 1)
	arrivals := 0
	if rate := f.Rate(second); rate > 0 {
		for at := float64(second) + f.random.ExpFloat64()/rate; at < end; at += f.random.ExpFloat64() / rate {
			f.queue = append(f.queue, call{at, f.random.ExpFloat64() * f.Service.Seconds()})
			arrivals++
		}
	}
	f.dispatch(end)
	for _, instances := range f.byWorker {
		for _, in := range instances {
			f.finish(in, end)
		}
	}
	left := f.ending[:0]
	for _, in := range f.ending {
		f.finish(in, end)
		if in.freeAt > end {
			left = append(left, in)
		}
	}
	f.ending = left
	f.estimator.Tick(time.Second, arrivals)
}

// dispatch starts calls in order of arrival, each on the kept instance that is free first.
func (f *function) dispatch(end float64) {
	var kept soonest
	for _, instances := range f.byWorker {
		for _, in := range instances {
			if !in.Spare {
				kept = append(kept, in)
			}
		}
	}
	heap.Init(&kept)
	for ; len(f.queue) > 0; f.queue = f.queue[1:] {
		c := f.queue[0]
		start := end
		if len(kept) > 0 {
			start = min(max(c.arrival, kept[0].freeAt), end)
		}
		if start-c.arrival > patience {
			f.refused++
			continue
		}
		if start == end {
			return
		}
		in := kept[0]
		f.finish(in, start)
		in.level = float64(in.CPU) / float64(f.CPU)
		in.took = c.work * f.slowdown(in.level)
		in.freeAt = start + in.took
		heap.Fix(&kept, 0)
		f.count(start-c.arrival, in.took, f.settings.Target)
	}
}

func (f *function) slowdown(level float64) float64 {
	if f.CPUBound {
		return 1 / level
	}
	return max((1-f.settings.Slack)/level, 1)
}

func (f *function) finish(in *instance, now float64) {
	if in.took > 0 && in.freeAt <= now {
		f.estimator.Complete(time.Duration(in.took*float64(time.Second)), in.level)
		in.took = 0
	}
}

// describe fills in what the allocator is told of the function.
func (f *function) describe(to *scale.Function) {
	percentile := 0.0
	if f.settings.Target.Deadline > 0 {
		percentile = f.settings.Target.Percentile
	}
	to.Load = scale.Load{Rate: f.estimator.Rate(), Service: f.estimator.Service(percentile)}
	to.Demand = len(f.queue)
	to.Running = to.Running[:0]
	for _, instances := range f.byWorker {
		for _, in := range instances {
			to.Running = append(to.Running, in.Instance)
			if in.took > 0 {
				to.Demand++
			}
		}
	}
}

// soonest is a heap of instances by when they are free.
type soonest []*instance

func (s soonest) Len() int           { return len(s) }
func (s soonest) Less(i, j int) bool { return s[i].freeAt < s[j].freeAt }
func (s soonest) Swap(i, j int)      { s[i], s[j] = s[j], s[i] }
func (s *soonest) Push(in any)       { *s = append(*s, in.(*instance)) }
func (s *soonest) Pop() any {
	last := (*s)[len(*s)-1]
	*s = (*s)[:len(*s)-1]
	return last
}
