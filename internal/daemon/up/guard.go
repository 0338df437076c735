package up

import (
	"context"
	"fmt"

	"tappet/internal/analysis/proof"
	"tappet/internal/project"
	"tappet/internal/source"
	"tappet/internal/store"
)

// atStart is the reason for serving a project whose invariants are broken from the first,
// when there is nothing else to serve.
const atStart = "tappet up started with it"

// verdict is what an edit goes against, and the reason why it may.
type verdict struct {
	breaches proof.Breaches
	reason   string
}

// guard judges an edit on the topology that it brings, against what is stored on the topology that is running.
func (s *system) guard(ctx context.Context, next *project.Project) (verdict, error) {
	if s.serving == nil {
		s.spentReason = next.Tests.Force
		return s.warnAtStart(next), nil
	}
	stored, err := s.Release(ctx, s.Plane.Status().StoredVersion)
	if err != nil {
		stored = store.Release{Content: s.serving.Content()}
	}
	if len(stored.Invariants)+len(next.Tests.Invariants) == 0 {
		return verdict{}, nil
	}
	before := proof.Stored(stored.Content, stored.Unenforced(), s.serving.Site())
	v := verdict{proof.Guard(before, next.System()), next.Tests.Force}
	switch {
	case len(v.breaches) == 0:
		return verdict{}, nil
	case v.reason == "":
		return v, fmt.Errorf("%w\nto serve it anyway, add \"force: REASON\" to %s", v.breaches, project.TestsFileName)
	case v.reason == s.spentReason:
		// Otherwise a line that was left behind would wave every later edit through.
		return v, fmt.Errorf(
			"%w\nthe reason under \"force\" is from an earlier change; to serve this one anyway, write a new one",
			v.breaches,
		)
	}
	fmt.Fprintf(s.errors, "forced, although %v\n", v.breaches)
	return v, nil
}

func (s *system) warnAtStart(first *project.Project) verdict {
	v := verdict{reason: atStart}
	var found source.Diagnostics
	for _, result := range first.System().JudgeAll() {
		if result.Verdict == proof.Broken {
			v.breaches = append(v.breaches, proof.Breach{Result: result})
			found.Warnf(first.Tests.Pos[result.Name], result.Scenario, "the invariant %q is broken", result.Name)
		}
	}
	s.report(found)
	return v
}
