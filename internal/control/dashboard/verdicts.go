package dashboard

import (
	"crypto/sha256"
	"fmt"
	"reflect"
	"sync"

	"tappet/policy"
)

// verdicts judges every tag, in few bytes.
type verdicts struct {
	// Tags has runs, moves, waits or fails.
	Tags map[string]string `json:"tags"`
	// Targets are where the calls of any tag would go. They have no rules.
	Targets []target `json:"targets"`
	// Entry and NoGateway are as in a world.
	Entry     string `json:"entry"`
	NoGateway bool   `json:"no_gateway"`
}

// verdictMemo spares the work for pages that ask the same every moment. Its lock also lets only one judge at a time.
type verdictMemo struct {
	mu    sync.Mutex
	known map[[sha256.Size]byte]*verdicts
}

func (memo *verdictMemo) of(m moment, s supposition) *verdicts {
	const mostKept = 32
	s.Tags = nil
	now, then := m.world(supposition{Zone: s.Zone}), m.world(s)
	key := sha256.Sum256(fmt.Appendf(nil, "%#v", []any{
		m.release.Version, m.release.Time.UnixNano(), m.project, m.topology, s,
		now.conditions, now.entry, now.noGateway, then.entry, then.noGateway,
	}))
	memo.mu.Lock()
	defer memo.mu.Unlock()
	if memo.known[key] == nil {
		if len(memo.known)%mostKept == 0 {
			memo.known = map[[sha256.Size]byte]*verdicts{}
		}
		memo.known[key] = judgeAll(now, then, s.marksAny())
	}
	return memo.known[key]
}

func (s supposition) marksAny() bool {
	return len(s.DownWorkers)+len(s.FullWorkers)+len(s.DownControllers)+len(s.DownGateways) > 0
}

func judgeAll(now, then world, differ bool) *verdicts {
	all := &verdicts{Tags: map[string]string{}, Entry: then.entry, NoGateway: then.noGateway}
	var ways []policy.Offer
	isKnown := map[[2]string]bool{}
	for _, tag := range then.script.Tags() {
		outcome := then.outcome(tag)
		for _, t := range outcome.Targets {
			for _, controller := range append([]string{""}, t.Controllers...) {
				if way := [2]string{t.Worker, controller}; !isKnown[way] {
					isKnown[way] = true
					ways = append(ways, policy.Offer{Worker: t.Worker, Controller: controller})
				}
			}
		}
		all.Tags[tag] = outcome.Verdict
		if differ && outcome.Verdict == "runs" && !reflect.DeepEqual(outcome, now.outcome(tag)) {
			all.Tags[tag] = "moves"
		}
	}
	all.Targets = targetsOf(ways)
	return all
}
