// Package minisl turns a description of the services that a function calls into a bound on the time that they take.
//
// Package syntax reads the description, and package lattice counts the turns of its loops. This package joins those
// counts and the services' latencies into a closed form, and evaluates it.
package minisl

import (
	"slices"
	"sync"

	"tappet/internal/source"
	"tappet/policy/internal/minisl/lattice"
	"tappet/policy/internal/minisl/syntax"
)

// Names says what a cost may refer to.
type Names = syntax.Names

// Cost is a solved function. It never changes, and is safe for concurrent use.
type Cost struct {
	fn    *syntax.Function
	root  node
	space *lattice.Space
	// used has a bit for each parameter in the closed form, and whole for each that must be a whole number there.
	used, whole uint64
	evaluations sync.Pool
}

// Parse reads and solves a cost. It returns nil if there is an error.
func Parse(file source.File, names Names) (*Cost, source.Diagnostics) {
	var report source.Report
	fn := syntax.Parse(file, names, &report)
	if fn == nil {
		return nil, report.Diagnostics()
	}
	s := &solver{Cost: &Cost{fn: fn, space: lattice.NewSpace(syntax.MaxLoops, fn.Params)}, report: &report}
	if err := s.space.Within(s.solve); err != nil {
		report.Errorf(s.at, "simplify the bounds and guards here, or state the cost as a plain expression",
			"the cost is too hard to solve: %v", err)
		return nil, report.Diagnostics()
	}
	return s.Cost, report.Diagnostics()
}

// Tag returns the tag that a comment gives, if any.
func (c *Cost) Tag() string { return c.fn.Tag }

// Params returns the parameters in the order written.
func (c *Cost) Params() []string { return slices.Clone(c.fn.Params) }

// Services returns the services in the order written.
func (c *Cost) Services() []string { return slices.Clone(c.fn.Services) }

// FirstUse returns where a service is first named, if it is.
func (c *Cost) FirstUse(service string) (pos source.Pos) {
	if index := slices.Index(c.fn.Services, service); index >= 0 {
		pos = c.fn.FirstUses[index]
	}
	return pos
}

func (c *Cost) String() string {
	if c.fn.Formula != nil {
		return c.fn.Formula.String()
	}
	return c.root.String()
}
