package scale

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"time"
)

// Rule is how the share of calls that wait too long is worked out.
type Rule int

const (
	// Exact uses the distribution of the waiting time.
	Exact Rule = iota
	// Paper bounds the wait that a call can expect on arrival, and is sometimes an instance short.
	Paper
)

// MaxBusy is the most calls at once, on average, that sizing takes.
const MaxBusy = 1_000_000

var (
	// ErrDeadline says that no number of instances can meet a deadline.
	ErrDeadline = errors.New("the service time alone exceeds the deadline")
	// ErrTooBusy says that a load is past MaxBusy.
	ErrTooBusy = fmt.Errorf("the load keeps more than %d calls running at once", MaxBusy)
)

// Target asks that Percentile in a hundred calls start within Wait or, if it is set, end within Deadline.
type Target struct {
	Wait, Deadline time.Duration
	Percentile     float64
}

// Load is what a function is asked to serve.
type Load struct {
	// Rate is in calls a second.
	Rate    float64
	Service ServiceTime
	// Concurrency is how many calls an instance takes at once, each at full speed. Zero means one.
	Concurrency int
}

// Check says what is wrong with the target, if anything.
func (t Target) Check() error {
	switch {
	case !(t.Percentile > 0 && t.Percentile < 100):
		return fmt.Errorf("the percentile must be above 0 and below 100, found %v", t.Percentile)
	case t.Wait < 0 || t.Deadline < 0:
		return fmt.Errorf("a wait or a deadline cannot be negative, found %v", min(t.Wait, t.Deadline))
	case t.Wait > 0 && t.Deadline > 0:
		return errors.New("a target has a wait or a deadline, not both")
	}
	return nil
}

func (l Load) check() error {
	switch {
	case !(l.Rate >= 0) || math.IsInf(l.Rate, 0):
		return fmt.Errorf("the rate must be finite and not negative, found %v", l.Rate)
	case l.Concurrency < 0 || l.Concurrency > MaxBusy:
		return fmt.Errorf("an instance takes 1 to %d calls at once, found %d", MaxBusy, l.Concurrency)
	}
	return l.Service.check()
}

// Allowance is how long a call may wait. With ErrDeadline it is zero.
func (t Target) Allowance(service ServiceTime) (time.Duration, error) {
	if t.Deadline == 0 {
		return t.Wait, nil
	}
	tail := service.tail(t.Percentile)
	if tail > t.Deadline {
		return 0, fmt.Errorf("%w: %v at percentile %v, against %v",
			ErrDeadline, tail.Round(time.Microsecond), t.Percentile, t.Deadline)
	}
	return t.Deadline - tail, nil
}

// Size returns the fewest full instances that meet the target, and the share of calls that then wait within the
// allowance. With ErrDeadline it still returns the best that helps: enough for that percentile of calls not to wait.
func Size(load Load, target Target, rule Rule) (instances int, within float64, err error) {
	return SizeBeside(nil, load, target, rule)
}

// SizeBeside is Size for the instances to add to those that exist, given by their mean service times.
func SizeBeside(existing []time.Duration, load Load, target Target, rule Rule) (added int, within float64, err error) {
	if err := errors.Join(load.check(), target.Check()); err != nil {
		return 0, 0, err
	}
	if load.Service.Mean == 0 || slices.ContainsFunc(existing, func(d time.Duration) bool { return d <= 0 }) {
		return 0, 0, errors.New("a service time must be above zero")
	}
	wait, late := target.Allowance(load.Service)
	if load.Rate == 0 {
		return 0, 1, late
	}
	if load.Rate*load.Service.Mean.Seconds() > MaxBusy || len(existing)*max(load.Concurrency, 1) > MaxBusy {
		return 0, 0, ErrTooBusy
	}
	if len(existing) == 0 {
		added, within = sizeEqual(load, wait.Seconds(), target.Percentile/100, rule)
	} else {
		added, within = sizeUnequal(existing, load, wait.Seconds(), target.Percentile/100, rule)
	}
	return added, within, late
}

func sizeEqual(load Load, wait, goal float64, rule Rule) (instances int, within float64) {
	speed := 1 / load.Service.Mean.Seconds()
	each := max(load.Concurrency, 1)
	// States ten deviations under the mean weigh less than a float can tell, so they are skipped.
	busy := load.Rate / speed
	servers := int(max(busy-10*math.Sqrt(busy), 0))
	q := newQueue(load.Rate)
	q.service = float64(servers) * speed
	for within < goal {
		q.add(speed)
		servers++
		if servers%each == 0 {
			within = q.within(wait, rule)
		}
	}
	return servers / each, within
}

// sizeUnequal searches by halving, since new instances may be slower than old ones and so reorder the queue.
func sizeUnequal(existing []time.Duration, load Load, wait, goal float64, rule Rule) (added int, within float64) {
	sorted := slices.Sorted(slices.Values(existing))
	faster, _ := slices.BinarySearch(sorted, load.Service.Mean)
	slower := newQueue(load.Rate).with(sorted[faster:], load.Concurrency)
	with := func(n int) float64 {
		q := slower.with(slices.Repeat([]time.Duration{load.Service.Mean}, n), load.Concurrency).with(sorted[:faster],
			load.Concurrency)
		return q.within(wait, rule)
	}
	short, enough := -1, 0
	for with(enough) < goal {
		short = enough
		enough = 2*enough + 1
	}
	for enough-short > 1 {
		if middle := (short + enough) / 2; with(middle) < goal {
			short = middle
		} else {
			enough = middle
		}
	}
	return enough, with(enough)
}
