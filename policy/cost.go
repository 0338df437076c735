package policy

import (
	"tappet/policy/internal/minisl"
)

// CostNames says what a cost may refer to.
type CostNames struct {
	// Services may be called. Params are the arguments that a plain expression may use; a program declares its own.
	Services, Params []string
	// Open takes any other name for a service.
	Open bool
}

// Cost bounds the time that a call spends on services. It never changes, and is safe for concurrent use.
type Cost struct{ solved *minisl.Cost }

// ParseCost reads a miniSL program, or a plain expression such as "db + 2*cache", and solves it.
// The cost is nil if there is an error. A warning marks a place where the bound may be higher than it need be.
func ParseCost(file File, names CostNames) (*Cost, Diagnostics) {
	solved, diagnostics := minisl.Parse(file, minisl.Names(names))
	if solved == nil {
		return nil, diagnostics
	}
	return &Cost{solved}, diagnostics
}

// Tag returns the tag that a "// tag: name" comment gives the function, or "".
func (c *Cost) Tag() string { return c.solved.Tag() }

// Params returns the parameters that a program declares, or that an expression uses, in the order written.
func (c *Cost) Params() []string { return c.solved.Params() }

// Services returns the services that the cost names, in the order written.
func (c *Cost) Services() []string { return c.solved.Services() }

// FirstUse returns where the cost first names a service, or the zero position if it never does.
func (c *Cost) FirstUse(service string) Pos { return c.solved.FirstUse(service) }

// String returns the closed form.
func (c *Cost) String() string { return c.solved.String() }

// Equations returns the cost equations that the closed form solves, starting with main.
func (c *Cost) Equations() []string { return c.solved.Equations() }

// Eval returns the cost of one call on one worker.
// It asks once for each service, and for each argument that can matter.
//
// An unknown argument gives the worse branch of a guard, and makes the cost of a loop that it bounds unknown.
// NaN and the infinities are unknown arguments. Where a whole number is needed, a fraction is tried rounded both ways.
//
// A service counts only if it can be called with these arguments. Then a latency of +Inf makes the cost +Inf; failing
// that, one that is unknown, negative or NaN makes it unknown.
// Any other cost is rounded up, to at most math.MaxFloat64.
func (c *Cost) Eval(
	arg func(name string) (float64, bool),
	latency func(service string) (ms float64, known bool),
) (ms float64, known bool) {
	return c.solved.Eval(arg, latency)
}
