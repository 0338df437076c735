package scale

import (
	"errors"
	"fmt"
)

// Room is CPU in thousandths of a core, and memory in bytes. An instance with zero of either takes none of it.
type Room struct{ CPU, Memory int64 }

// Reclaim is how a function gives back what exceeds its share.
type Reclaim int

const (
	// Terminate ends whole instances.
	Terminate Reclaim = iota
	// Deflate lowers their CPU first.
	Deflate
)

// DefaultDeflation is the usual value of Function.Deflation.
const DefaultDeflation = 0.3

// Snapshot is all that a round knows. The order of its workers, functions and instances makes no difference.
type Snapshot struct {
	Workers   []Worker
	Functions []Function
	// Tenants holds the tenants' weights. One that is missing or zero weighs 1.
	Tenants map[string]float64
	Rule    Rule
	Reclaim Reclaim
}

// Worker is a worker that is up, with the room that all its instances may take.
type Worker struct {
	Label    string
	Capacity Room
}

// Function is a function's settings, its load and its instances.
type Function struct {
	Name, Tenant string
	// Weight counts among the functions of the tenant. Zero means 1.
	Weight float64
	// Size is that of one full instance.
	Size Room
	// Min is the fewest instances that it wants. In overload it is a demand like any other, and no guarantee.
	Min int
	// MaxPerWorker is zero for no limit.
	MaxPerWorker int
	// Deflation is the largest part of its CPU that an instance may lose. Zero forbids deflation.
	Deflation float64
	// Target is nil for a function that scales on demand.
	Target *Target
	Load   Load
	// Demand is the instances that its calls would keep busy now, the waiting and refused ones included, or a capped
	// function could never ask for more. It stands in for sizing without a target, or until a service time is known.
	Demand int
	// Tiers are the permitted workers, the most preferred first. Labels that are not in the snapshot are skipped.
	Tiers [][]string
	// Running includes instances that are starting, and leaves out those that are ending.
	Running []Instance
}

// Instance is a live instance.
type Instance struct {
	Worker string
	// CPU is what it has now. Zero means its full size.
	CPU int64
	// Spare is the mark that the last plan gave it.
	Spare bool
}

// Limits that keep the arithmetic exact, and a round short.
const (
	maxAmount    = 1 << 50
	maxWeight    = 1e6
	maxInstances = 100_000
)

func (r Room) check() error {
	if min(r.CPU, r.Memory) < 0 || max(r.CPU, r.Memory) > maxAmount {
		return fmt.Errorf("CPU and memory must be from 0 to %d, found %d and %d", int64(maxAmount), r.CPU, r.Memory)
	}
	return nil
}

func checkWeight(weight float64) error {
	if weight != 0 && !(weight >= 1/maxWeight && weight <= maxWeight) {
		return fmt.Errorf("a weight must be from %v to %v, found %v", 1/maxWeight, maxWeight, weight)
	}
	return nil
}

func (f *Function) check() error {
	if least := min(f.Min, f.MaxPerWorker, f.Demand); least < 0 {
		return fmt.Errorf("a number of instances cannot be negative, found %d", least)
	}
	if !(f.Deflation >= 0 && f.Deflation < 1) {
		return fmt.Errorf("the deflation threshold must be at least 0 and below 1, found %v", f.Deflation)
	}
	if f.Target != nil {
		if err := f.Target.Check(); err != nil {
			return err
		}
	}
	return errors.Join(f.Size.check(), checkWeight(f.Weight), f.Load.check())
}

func (r Room) plus(other Room, times int) Room {
	return Room{r.CPU + int64(times)*other.CPU, r.Memory + int64(times)*other.Memory}
}

func (r Room) holds(need Room) bool {
	return (need.CPU == 0 || need.CPU <= r.CPU) && (need.Memory == 0 || need.Memory <= r.Memory)
}

// count is how many instances of a size fit.
func (r Room) count(size Room) int {
	n := int64(maxInstances)
	if size.CPU > 0 {
		n = min(n, r.CPU/size.CPU)
	}
	if size.Memory > 0 {
		n = min(n, r.Memory/size.Memory)
	}
	return int(max(n, 0))
}
