package release

import (
	"maps"
	"time"

	"tappet/internal/spec"
	"tappet/internal/store"
)

// formerStep is a function that a release has removed, though a chain that began earlier may still call it.
type formerStep struct {
	definition spec.Function
	// until is when the last such chain has timed out.
	until time.Time
}

// formerSteps goes by the releases' own times, so a step is dropped by the first release after its chains have ended.
func formerSteps(stored *store.Release, previous *Prepared) map[string]formerStep {
	if previous == nil || !previous.parts.functions.hasSteps && len(previous.parts.former) == 0 {
		return nil
	}
	former := map[string]formerStep{}
	maps.Copy(former, previous.parts.former)
	var longest time.Duration
	for _, f := range previous.Functions {
		if len(f.Chain) > 0 {
			longest = max(longest, f.Timeout)
		}
	}
	for name := range spec.Steps(previous.Functions) {
		if f, defined := previous.Functions[name]; defined && len(f.Chain) == 0 {
			former[name] = formerStep{f, stored.Time.Add(longest)}
		}
	}
	maps.DeleteFunc(former, func(name string, step formerStep) bool {
		_, defined := stored.Functions[name]
		return defined || step.until.Before(stored.Time)
	})
	return former
}

// formerWith returns the definitions of the former steps that have one of these pins, or nil.
func (p *parts) formerWith(pins []string) (definitions map[string]spec.Function) {
	for name, step := range p.former {
		if !has(pins, step.definition.Tag) {
			continue
		}
		if definitions == nil {
			definitions = map[string]spec.Function{}
		}
		definitions[name] = step.definition
	}
	return definitions
}
