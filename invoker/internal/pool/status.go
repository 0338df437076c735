package pool

import (
	"fmt"
	"time"

	"tappet/internal/spec"
)

// Status is the pool at one moment.
type Status struct {
	Used Room
	// Instances counts those that are ready, by function. Problems says why a function is refused, or last was.
	Instances map[string]int
	Problems  map[string]string
}

// Status describes the pool.
func (p *Pool) Status() Status {
	p.mu.Lock()
	defer p.mu.Unlock()
	status := Status{Used: p.used, Instances: map[string]int{}, Problems: map[string]string{}}
	for f := range p.active {
		status.Instances[f.id.Name] += len(f.instances)
	}
	now := time.Now()
	for name, f := range p.current {
		if problem := f.problem(now); problem != "" && f.wanted() {
			status.Problems[name] = problem
		}
	}
	return status
}

func (f *function) problem(now time.Time) string {
	switch {
	case f.failuresInARow > 0 && now.Before(f.ejectedUntil):
		return fmt.Sprintf("ejected after %d failures in a row", f.failuresInARow)
	case f.startErr != nil:
		return f.startErr.Error()
	case f.unreachable != nil:
		return f.unreachable.err.Error()
	}
	return ""
}

// Problem says why the function is refused, or returns "".
func (p *Pool) Problem(name string) string {
	p.mu.Lock()
	defer p.mu.Unlock()
	if f := p.current[name]; f != nil {
		return f.problem(time.Now())
	}
	return ""
}

// Lookup returns a function's newest definition, or nil.
func (p *Pool) Lookup(name string) *spec.Function {
	p.mu.Lock()
	defer p.mu.Unlock()
	if f := p.current[name]; f != nil {
		return f.definition
	}
	return nil
}
