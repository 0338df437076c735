package proof

import "tappet/internal/spec"

// Verdict says how an invariant stands.
type Verdict string

// An invariant Holds if it is proved for every state, and is Broken if a scenario breaks it. Unknown is neither.
const (
	Holds   Verdict = "holds"
	Unknown Verdict = "unknown"
	Broken  Verdict = "broken"
)

// Event is one line of a scenario: a call in a situation, and where it goes. It has no worker if the call fails.
type Event struct {
	Situation
	Call       Call   `json:"call"`
	Worker     string `json:"worker,omitempty"`
	Controller string `json:"controller,omitempty"`
}

// Result is the verdict on one invariant.
type Result struct {
	Name    string  `json:"name"`
	Verdict Verdict `json:"verdict"`
	// Scenario is a sentence that says how it breaks, or why that is not known.
	Scenario string `json:"scenario"`
	// Events is the scenario as data. Smallest says that none has fewer members full, loaded, down or drained.
	Events   []Event `json:"steps,omitempty"`
	Smallest bool    `json:"smallest,omitempty"`
}

// Judge takes an invariant that has passed its Check. It need not be one of the system's own.
func (s *System) Judge(i spec.Invariant) (result Result) {
	switch {
	case len(i.NeverTogether) > 0:
		result = s.apart(i.NeverTogether[0], i.NeverTogether[1])
	case len(i.Survives) > 0:
		result = s.survives(i)
	default:
		result = s.confined(i, spec.Places{})
	}
	result.Name = i.Name
	if result.Verdict == Broken && !result.Smallest {
		result.Scenario += " (a smaller scenario may exist)"
	}
	return result
}

// JudgeAll judges the system's own invariants.
func (s *System) JudgeAll() []Result {
	results := make([]Result, len(s.Invariants))
	for n, i := range s.Invariants {
		results[n] = s.Judge(i)
	}
	return results
}
