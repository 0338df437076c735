// Package load measures the worker's CPU and memory: its cgroup's where that has a limit, else the machine's.
package load

import (
	"context"
	"math"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/shirou/gopsutil/v4/cpu"
	"github.com/shirou/gopsutil/v4/mem"
)

const (
	samplePeriod = 200 * time.Millisecond
	// window is how many periods one figure covers.
	window = 5
)

// sample is two counters in one unit: CPU time used, and CPU time that there was to use.
type sample struct{ used, available float64 }

// Meter follows the CPU load over about the last second. It is safe for concurrent use.
type Meter struct {
	read    func() (sample, error)
	percent atomic.Uint64
}

// NewMeter takes a short first measurement, and then keeps measuring until ctx ends.
func NewMeter(ctx context.Context) *Meter {
	m := &Meter{read: machineSample}
	if limit, limited := ownCgroups().cpuLimit(); limited {
		m.read = limit.sampler(time.Now)
	}
	samples := m.record(nil)
	time.Sleep(samplePeriod / 4)
	samples = m.record(samples)
	go func() {
		ticker := time.NewTicker(samplePeriod)
		defer ticker.Stop()
		for {
			select {
			case <-ticker.C:
				samples = m.record(samples)
			case <-ctx.Done():
				return
			}
		}
	}()
	return m
}

// record counts a load that cannot be read as full, so that no threshold is broken unseen.
func (m *Meter) record(samples []sample) []sample {
	latest, err := m.read()
	if err != nil {
		m.percent.Store(math.Float64bits(100))
		return nil
	}
	samples = append(samples[max(0, len(samples)-window):], latest)
	if oldest := samples[0]; latest.available > oldest.available {
		percent := 100 * (latest.used - oldest.used) / (latest.available - oldest.available)
		m.percent.Store(math.Float64bits(min(max(percent, 0), 100)))
	}
	return samples
}

// Percent is the load, from 0 to 100.
func (m *Meter) Percent() float64 { return math.Float64frombits(m.percent.Load()) }

func machineSample() (sample, error) {
	times, err := cpu.Times(false)
	if err != nil {
		return sample{}, err
	}
	var s sample
	for _, t := range times {
		busy := t.User + t.Nice + t.System + t.Irq + t.Softirq + t.Steal
		s = sample{s.used + busy, s.available + busy + t.Idle + t.Iowait}
	}
	return s, nil
}

// CPUs is how many the worker may use.
func CPUs() float64 {
	if limit, limited := ownCgroups().cpuLimit(); limited {
		return min(limit.cpus, float64(runtime.NumCPU()))
	}
	return float64(runtime.NumCPU())
}

// Memory is how many bytes the worker may use.
func Memory() int64 {
	limit := ownCgroups().memoryLimit()
	if machine, err := mem.VirtualMemory(); err == nil {
		return min(limit, int64(machine.Total))
	}
	return limit
}
