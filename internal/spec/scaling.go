package spec

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"tappet/internal/source"
)

// SLO asks that Percentile calls in a hundred start within Wait, or else end within Deadline.
type SLO struct {
	Wait       time.Duration `json:"wait,omitempty"`
	Deadline   time.Duration `json:"deadline,omitempty"`
	Percentile float64       `json:"percentile"`
}

// Met reports whether a call that waited and took so long in all is within the SLO.
func (s *SLO) Met(waited, total time.Duration) bool {
	if s.Deadline > 0 {
		return total <= s.Deadline
	}
	return waited <= s.Wait
}

// Check says what is wrong with the SLO.
func (s *SLO) Check() error {
	if min(s.Wait, s.Deadline) < 0 {
		return fmt.Errorf("a wait or a deadline cannot be negative, found %v", min(s.Wait, s.Deadline))
	}
	if (s.Wait == 0) == (s.Deadline == 0) {
		return errors.New("slo needs either a wait or a deadline")
	}
	return cmp.Or(TimeoutRange.check("slo", s.Wait+s.Deadline), PercentileRange.check("percentile", s.Percentile))
}

// Scaling says how instances are counted and room is taken back. The zero Scaling is the default.
type Scaling struct {
	// Terminate ends instances without deflating them first, and PaperRule sizes by the expected wait.
	Terminate bool `json:"terminate,omitempty"`
	PaperRule bool `json:"paper_rule,omitempty"`
	// Deflation is the most of its CPU, in percent, that an instance may lose. Nil means 30.
	Deflation *float64 `json:"deflation,omitempty"`
	// Tenants holds their weights. One that is not listed weighs 1.
	Tenants map[string]float64 `json:"tenants,omitempty"`
}

// The ranges of scaling.
var (
	PercentileRange = Range[float64]{1, 99.999, "a number from 1 to 99.999"}
	DeflationRange  = Range[float64]{0, 90, "a percentage from 0% to 90%"}
	ShareRange      = Range[float64]{0.01, 10000, "a number from 0.01 to 10000"}
)

func checkDeflation(percent *float64) error {
	if percent == nil {
		return nil
	}
	return DeflationRange.check("deflation", *percent)
}

func (s Scaling) check() error {
	err := checkDeflation(s.Deflation)
	for name, weight := range s.Tenants {
		err = cmp.Or(err, checkTenant(name), ShareRange.check("a tenant's weight", weight))
	}
	return err
}

func checkTenant(name string) error {
	if err := source.CheckName(name); err != nil {
		return fmt.Errorf("the tenant %q %w", name, err)
	}
	return nil
}

func (f Function) checkScaling() error {
	err := cmp.Or(checkDeflation(f.Deflation), ShareRange.checkStated("weight", f.Weight), ifStated(f.Tenant, checkTenant))
	if f.SLO != nil {
		err = cmp.Or(err, f.SLO.Check())
	}
	return err
}

// Allocated reports whether any function asks for the allocator, which then covers them all.
func Allocated(functions map[string]Function) bool {
	for _, f := range functions {
		if f.SLO != nil || f.Weight > 0 || f.Tenant != "" {
			return true
		}
	}
	return false
}

// Usage is one function's on one worker. Its counters run from the invoker's start,
// so that a lost report loses nothing.
type Usage struct {
	// Arrivals counts the calls for which this was the first worker to hear of them, Served those that ran here,
	// and Met those within the SLO.
	Arrivals int64 `json:"arrivals,omitempty"`
	Served   int64 `json:"served,omitempty"`
	Met      int64 `json:"met,omitempty"`
	// Recent has the last few of those served, oldest first.
	Recent []Run `json:"recent,omitempty"`
	// Demand is the most instances that its calls could have kept busy in the last second or two, refused ones included.
	Demand    int        `json:"demand,omitempty"`
	Instances []Instance `json:"instances,omitempty"`
}

// Run is how long a call ran, on an instance with this part of its full CPU.
type Run struct {
	Took  time.Duration `json:"took"`
	Level float64       `json:"level"`
}

// Instance is a live one, with its CPU in cores.
type Instance struct {
	CPU   float64 `json:"cpu,omitempty"`
	Spare bool    `json:"spare,omitempty"`
}

// Allocation is what the allocator tells one worker.
type Allocation struct {
	// Contended holds each function to its Cap, which is zero if it has no Allotment.
	Contended bool                 `json:"contended,omitempty"`
	Functions map[string]Allotment `json:"functions,omitempty"`
}

// Allotment is one function's on one worker.
type Allotment struct {
	// Keep has the CPU of each instance to keep, falling. The others are spare, and with Trim only Spare of them stay.
	Keep  []float64 `json:"keep,omitempty"`
	Spare int       `json:"spare,omitempty"`
	Trim  bool      `json:"trim,omitempty"`
	Cap   int       `json:"cap,omitempty"`
	// Sized says that instances are kept for its SLO, here or elsewhere, so that calls should go to those.
	Sized bool `json:"sized,omitempty"`
}
