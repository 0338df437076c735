package scale

import "time"

// Estimator learns one function's arrival rate and service time. The zero value is ready.
// It is not safe for concurrent use.
type Estimator struct {
	arrivals rateEstimator
	service  serviceEstimator
}

// Tick records the calls that arrived in the time since the last tick, which should be about a second.
// A call counts once, whether it was served, refused or sent elsewhere.
func (e *Estimator) Tick(elapsed time.Duration, arrivals int) {
	if elapsed > 0 && e.arrivals.tick(span{elapsed.Seconds(), float64(max(arrivals, 0))}) {
		e.service.sorted = e.service.sorted[:0]
	}
}

// Complete records a call that ran for so long on an instance with the part level of its full CPU.
// Cold starts and waiting are no part of it.
func (e *Estimator) Complete(took time.Duration, level float64) {
	if took > 0 && level > 0 {
		e.service.add(took, min(level, 1))
	}
}

// Rate is the calls a second to provide for. It errs upward by the noise of the count,
// and so holds still under steady load.
func (e *Estimator) Rate() float64 { return e.arrivals.held }

// Service is the service time so far. Its Tail is at percentile; pass zero when the target is no deadline.
func (e *Estimator) Service(percentile float64) ServiceTime { return e.service.estimate(percentile) }
