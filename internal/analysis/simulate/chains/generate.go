package chains

import (
	"fmt"
	"math/rand/v2"
	"time"
)

// Unit is the paper's unit of time, as in its runs on OpenWhisk.
const Unit = 10 * time.Millisecond

// Range is the whole numbers from Min to Max.
type Range struct{ Min, Max int }

func (r Range) String() string {
	if r.Min == r.Max {
		return fmt.Sprint(r.Min)
	}
	return fmt.Sprintf("%d-%d", r.Min, r.Max)
}

func (r Range) draw(random *rand.Rand) int { return r.Min + random.IntN(r.Max-r.Min+1) }

// largest bounds a function's duration, in units, and its size.
const largest = 10

// Parameters are those of the paper's generator.
type Parameters struct {
	Tasks, Families int
	// Setup is in units, and Length in tasks.
	Setup, Length      Range
	Machines, Capacity int
}

// DefaultParameters returns those of the middle case of the paper's Figure 3.
func DefaultParameters() Parameters {
	return Parameters{Tasks: 1000, Families: 50, Setup: Range{10, 20}, Length: Range{10, 20}, Machines: 20, Capacity: 10}
}

// Check names a parameter that is out of range.
func (p Parameters) Check() error {
	for _, c := range []struct {
		name         string
		value, bound Range
	}{
		{"tasks", Range{p.Tasks, p.Tasks}, Range{1, MaxTasks}},
		{"families", Range{p.Families, p.Families}, Range{1, MaxFunctions}},
		{"setup", p.Setup, Range{0, 100_000}},
		{"length", p.Length, Range{1, MaxChainTasks}},
		{"machines", Range{p.Machines, p.Machines}, Range{1, MaxMachines}},
		{"capacity", Range{p.Capacity, p.Capacity}, Range{largest, 1_000_000}},
	} {
		if c.value.Min > c.value.Max {
			return fmt.Errorf("%s takes the smaller number first, found %v", c.name, c.value)
		}
		if c.value.Min < c.bound.Min || c.value.Max > c.bound.Max {
			return fmt.Errorf("%s takes numbers from %d to %d, found %v", c.name, c.bound.Min, c.bound.Max, c.value)
		}
	}
	return nil
}

// Generate draws a problem, with every chain released at once. The machines have no effect on what is drawn.
func (p Parameters) Generate(seed uint64) (*Problem, error) {
	if err := p.Check(); err != nil {
		return nil, err
	}
	random := rand.New(rand.NewPCG(seed, 0))
	problem := &Problem{Seed: seed}
	for i := range p.Families {
		problem.Functions = append(problem.Functions, Function{
			// The random part gives each problem other hash orders.
			Name:     fmt.Sprintf("f%d-%06x", i, random.IntN(1<<24)),
			Duration: time.Duration(Range{1, largest}.draw(random)) * Unit,
			Size:     int64(Range{1, largest}.draw(random)),
			Setup:    time.Duration(p.Setup.draw(random)) * Unit,
		})
	}
	for left := p.Tasks; left > 0; {
		functions := make([]int, min(left, p.Length.draw(random)))
		for i := range functions {
			functions[i] = random.IntN(p.Families)
		}
		problem.Chains = append(problem.Chains, Sequence(0, functions...))
		left -= len(functions)
	}
	for i := range p.Machines {
		problem.Machines = append(problem.Machines, Machine{Name: fmt.Sprintf("m%d", i), Capacity: int64(p.Capacity)})
	}
	return problem, nil
}
