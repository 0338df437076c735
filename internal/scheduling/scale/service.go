package scale

import (
	"fmt"
	"math"
	"time"
)

// ServiceTime is how long a call runs, waiting aside.
type ServiceTime struct {
	// Mean is that of a full instance. Zero means that it is not known yet.
	Mean time.Duration
	// Tail is the time at the target's percentile. Zero takes service times to be exponential.
	Tail time.Duration
	// Deflated holds the means seen with less CPU, by falling level.
	Deflated []Point
}

// Point is the mean service time of an instance that has the part Level of its full CPU.
type Point struct {
	Level float64
	Mean  time.Duration
}

// At is the mean at a level. It interpolates between known levels, and below them takes the call to be bound by CPU.
func (s ServiceTime) At(level float64) time.Duration {
	above := Point{1, s.Mean}
	if level >= 1 {
		return s.Mean
	}
	for _, p := range s.Deflated {
		if p.Level <= level {
			return p.Mean + time.Duration(float64(above.Mean-p.Mean)*(level-p.Level)/(above.Level-p.Level))
		}
		above = p
	}
	return duration(float64(above.Mean) * above.Level / level)
}

func (s ServiceTime) tail(percentile float64) time.Duration {
	if s.Tail > 0 {
		return s.Tail
	}
	return duration(-float64(s.Mean) * math.Log1p(-percentile/100))
}

func duration(nanoseconds float64) time.Duration { return time.Duration(min(nanoseconds, 1<<62)) }

func (s ServiceTime) check() error {
	if s.Mean < 0 || s.Tail < 0 {
		return fmt.Errorf("a service time cannot be negative, found %v", min(s.Mean, s.Tail))
	}
	above := 1.0
	for _, p := range s.Deflated {
		if !(p.Level > 0 && p.Level < above) || p.Mean <= 0 {
			return fmt.Errorf("deflated service times must be above zero, at levels that fall from 1 to 0, found %v at %v",
				p.Mean, p.Level)
		}
		above = p.Level
	}
	return nil
}
