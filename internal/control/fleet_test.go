package control

import (
	"fmt"
	"testing"
	"time"

	"tappet/internal/protocol/link"
	"tappet/internal/spec"
)

func TestManyMembersDoNotAllReconnectAtOnce(t *testing.T) {
	inProcess(t, func(t *testing.T, s *system) {
		first := s.plane("first")
		members := []*testMember{s.worker("w", first)}
		if jitter := members[0].desired.Load().ReconnectJitter; jitter != 0 {
			t.Errorf("a lone member is told to wait up to %s", jitter)
		}
		for i := range 99 {
			members = append(members, s.worker(fmt.Sprint("w", i), first))
		}
		pass(link.Heartbeat)
		first.stop()
		second := s.plane("first")
		// The backoff alone would have brought every one back by now.
		pass(30 * time.Millisecond)
		early := len(second.Status().Workers)
		pass(100 * time.Millisecond)
		if all := len(second.Status().Workers); early > len(members)/2 || all != len(members) {
			t.Errorf("%d members came back early, and %d in all", early, all)
		}
	})
}

func TestAWorkerThatARolloutDoesNotWaitForHearsOfItLast(t *testing.T) {
	inProcess(t, func(t *testing.T, s *system) {
		p := s.plane("p")
		inSet := func(set string) func(*link.Report) {
			return func(r *link.Report) { r.Profile.Sets = []string{set} }
		}
		concerned := s.join(spec.RoleWorker, "a", inSet("a"), p)
		other := s.join(spec.RoleWorker, "b", inSet("b"), p)
		inSetA := func(functions ...string) spec.Content {
			content := contentWith(functions...)
			content.Script[0].Text = "- default:\n    - workers: [set: a]\n"
			return content
		}
		p.apply(inSetA("f"))
		release := concerned.hang()
		p.apply(inSetA("f", "g"))
		if version := other.desired.Load().Version; version != 1 {
			t.Errorf("during the rollout it has version %d", version)
		}
		release()
		if version := other.desired.Load().Version; version != 2 {
			t.Errorf("after the rollout it has version %d", version)
		}
	})
}

func TestOnlyALargeFleetIsDebounced(t *testing.T) {
	for _, c := range []struct {
		took    time.Duration
		members int
		want    time.Duration
	}{
		{time.Second, 499, 0},
		{10 * time.Millisecond, 500, 30 * time.Millisecond},
		{time.Second, 500, 250 * time.Millisecond},
	} {
		if got := debounce(c.took, c.members); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}
