package schedule

import "time"

// memory is the window of an Average, in samples.
const memory = 8

// Average is a moving average. The zero Average has no samples, and its value is zero.
type Average struct {
	value   time.Duration
	samples int
}

// Add takes a sample. The first few count equally, so that a slow first call is soon outweighed.
func (a *Average) Add(sample time.Duration) {
	a.samples = min(a.samples+1, memory)
	a.value += (max(sample, 0) - a.value) / time.Duration(a.samples)
}

// Value returns the average.
func (a *Average) Value() time.Duration { return a.value }

// Known reports whether there has been a sample.
func (a *Average) Known() bool { return a.samples > 0 }

// Times is what has been learned of one function.
type Times struct{ Duration, Setup Average }

// Learner keeps Times by function. The zero Learner is ready to use. Its owner does the locking.
type Learner struct{ functions map[string]*Times }

// Of returns a function's times, to read or add to.
func (l *Learner) Of(function string) *Times {
	if l.functions == nil {
		l.functions = map[string]*Times{}
	}
	if l.functions[function] == nil {
		l.functions[function] = &Times{}
	}
	return l.functions[function]
}

// Forget drops what is known of a function that has changed or gone.
func (l *Learner) Forget(function string) { delete(l.functions, function) }
