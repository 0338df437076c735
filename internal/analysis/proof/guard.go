package proof

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"tappet/internal/spec"
	"tappet/internal/spec/topologies"
)

// Breach is an invariant that a change makes worse.
type Breach struct {
	Result
	// Dropped says that the same change deletes or rewrites it.
	Dropped bool `json:"dropped,omitempty"`
}

func (b Breach) String() string {
	what := "is broken"
	if b.Verdict == Unknown {
		what = "can no longer be proved"
	}
	if b.Dropped {
		what += " (it still counts, although this change removes or alters it)"
	}
	return fmt.Sprintf("%q %s: %s", b.Name, what, b.Scenario)
}

// Breaches is the reason to refuse a change.
type Breaches []Breach

func (bs Breaches) Error() string {
	const shown = 20
	lines := []string{"the change goes against invariants:"}
	for _, b := range bs[:min(len(bs), shown)] {
		lines = append(lines, b.String())
	}
	if len(bs) > shown {
		lines = append(lines, fmt.Sprintf("and %d more", len(bs)-shown))
	}
	return strings.Join(lines, "\n  ")
}

// Names lists them in a line that is short enough for the history.
func (bs Breaches) Names() string {
	var names []string
	for _, b := range bs {
		if len(names) < 2 {
			names = append(names, b.Name)
		} else {
			return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), len(bs)-len(names))
		}
	}
	return strings.Join(names, ", ")
}

// Claim identifies what an invariant says, whatever it is called.
func Claim(i spec.Invariant) string {
	i.Name = ""
	// These are our own plain types, which always encode.
	text, _ := json.Marshal(i)
	return string(text)
}

// Guard returns the invariants that a change adds broken, and those from before that it makes worse,
// whether or not it keeps them.
func Guard(before, after *System) (breaches Breaches) {
	claims := func(s *System) map[string]bool {
		set := map[string]bool{}
		for _, i := range s.Invariants {
			set[Claim(i)] = true
		}
		return set
	}
	had := claims(before)
	kept := claims(after)
	seen := map[string]bool{}
	// The change is judged both with and without the members that are out now. An outage must not hide a change that
	// breaks an invariant, and a change must not make an outage worse.
	views := [][2]*System{{before.intact(), after.intact()}, {before, after}}
	for _, i := range slices.Concat(after.Invariants, before.Invariants) {
		claim := Claim(i)
		// The first release may well come before its workers, and there are no calls yet that it could fail.
		first := len(before.Functions) == 0
		if seen[claim] || i.Check() != nil || first && len(i.Survives) > 0 {
			continue
		}
		seen[claim] = true
		for n, view := range views {
			if n > 0 &&
				(len(i.Survives) == 0 || !slices.ContainsFunc(slices.Concat(after.Workers, after.Controllers),
					topologies.Unavailable)) {
				break
			}
			if result, worse := worsens(view[0], view[1], i, had[claim] || n > 0); worse {
				breaches = append(breaches, Breach{result, !kept[claim]})
				break
			}
		}
	}
	return breaches
}

// worsens compares the verdicts on one invariant. One that is new is held only to not being broken.
func worsens(before, after *System, i spec.Invariant, compare bool) (Result, bool) {
	result := after.Judge(i)
	if result.Verdict == Holds || !compare {
		return result, result.Verdict == Broken
	}
	was := before.Judge(i).Verdict
	if was == Holds && i.Confines() && before.fences != nil {
		// A member that was left out already is not what the change got wrong.
		if leftOut := before.asWritten().barredReached(i); !leftOut.Empty() {
			if further := after.confined(i, leftOut); further.Verdict != Holds {
				result = further
				result.Name = i.Name
			}
		}
	}
	if was == Broken && i.Confines() {
		// An invariant that one worker already breaks must still keep calls off all the others.
		result = after.confined(i, before.barredReached(i))
		result.Name = i.Name
		was = Holds
	}
	return result, was != Broken && was != result.Verdict && result.Verdict != Holds
}
