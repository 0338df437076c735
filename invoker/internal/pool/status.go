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
	// Revisions counts the same instances by NAME@REVISION, but not servers that somebody else runs.
	Revisions map[string]int
}

// Status describes the pool.
func (p *Pool) Status() Status {
	p.mu.Lock()
	defer p.mu.Unlock()
	status := Status{Used: p.used, Instances: map[string]int{}, Problems: map[string]string{}}
	status.Revisions = map[string]int{}
	for f := range p.active {
		status.Instances[f.id.Name] += len(f.instances)
		if len(f.instances) > 0 && f.definition.Starts() {
			status.Revisions[f.id.Name+"@"+f.id.Revision] += len(f.instances)
		}
	}
	now := time.Now()
	for _, f := range p.current {
		if problem := f.problem(now); problem != "" && f.wanted() {
			status.Problems[f.id.Name] = problem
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

// Revision returns the one that takes a key's calls, or "".
func (p *Pool) Revision(key string) string {
	p.mu.Lock()
	defer p.mu.Unlock()
	if f := p.current[key]; f != nil {
		return f.id.Revision
	}
	return ""
}

// Runs reports whether the function has an instance that is ready.
func (p *Pool) Runs(name string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	for f := range p.active {
		if f.id.Name == name && len(f.instances) > 0 {
			return true
		}
	}
	return false
}

// Definitions returns all that may still be started, those of removed functions too. They must not be changed.
func (p *Pool) Definitions() (all []*spec.Function) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, f := range p.current {
		all = append(all, f.definition)
	}
	return all
}
