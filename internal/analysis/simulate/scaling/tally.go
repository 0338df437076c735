package scaling

import (
	"slices"

	"tappet/internal/scheduling/scale"
)

// SampleSeconds is the time that a Sample covers.
const SampleSeconds = 10

// Sample holds means over SampleSeconds. Instances and Cores count kept instances, and no spare ones.
type Sample struct {
	Rate      float64 `json:"rate"`
	Estimate  float64 `json:"estimated_rate"`
	Wanted    float64 `json:"wanted"`
	Instances float64 `json:"instances"`
	Cores     float64 `json:"cores"`
	// WaitMS is the wait at the target's percentile, of the calls that started.
	WaitMS float64 `json:"wait_ms"`
}

// tally is what is counted of a function as it runs.
type tally struct {
	met, refused, starts, ends int
	// waits are in milliseconds. Those before sampled belong to samples that are complete.
	waits   []float32
	sampled int
	samples []Sample
	// overloadCores is the sum of its cores over the seconds of overload.
	overloadCores float64
	problem       error
}

func (t *tally) count(wait, took float64, target scale.Target) {
	t.waits = append(t.waits, float32(1000*wait))
	if target.Deadline > 0 && wait+took <= target.Deadline.Seconds() ||
		target.Deadline == 0 && wait <= target.Wait.Seconds() {
		t.met++
	}
}

func (f *function) record(second int, grant scale.Grant, overloaded bool) {
	if second%SampleSeconds == 0 {
		f.samples = append(f.samples, Sample{})
	}
	var kept, cpu int64
	for _, instances := range f.byWorker {
		for _, in := range instances {
			if !in.Spare {
				kept, cpu = kept+1, cpu+in.CPU
			}
		}
	}
	if overloaded {
		f.overloadCores += cores(cpu)
	}
	f.problem = grant.Problem
	s := &f.samples[len(f.samples)-1]
	mean := func(of *float64, value float64) { *of += (value - *of) / float64(second%SampleSeconds+1) }
	mean(&s.Rate, f.Rate(second))
	mean(&s.Estimate, grant.Rate)
	mean(&s.Wanted, float64(grant.Wanted))
	mean(&s.Instances, float64(kept))
	mean(&s.Cores, cores(cpu))
	if second%SampleSeconds == SampleSeconds-1 {
		s.WaitMS = percentile(f.waits[f.sampled:], f.settings.Target.Percentile)
		f.sampled = len(f.waits)
	}
}

// percentile sorts values.
func percentile(values []float32, p float64) float64 {
	if len(values) == 0 {
		return 0
	}
	slices.Sort(values)
	return float64(values[int(float64(len(values)-1)*p/100+0.5)])
}
