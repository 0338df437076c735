package differential

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"testing"

	"tappet/internal/testbed"
)

// TestSameAsStraight fails once for each kind of trait that Tappet changes.
func TestSameAsStraight(t *testing.T) {
	t.Parallel()
	testbed.SkipIfShort(t)
	pattern, err := regexp.Compile(*selected)
	testbed.Must(t, err)
	traits := allTraits(rand.New(rand.NewPCG(*seed, 0)), pattern)
	servers := []server{newGoServer(t), newNodeServer(t)}
	singles := workingSingles(t, traits, servers)
	found := report{}
	for i, w := range ways {
		t.Run(string(w), func(t *testing.T) {
			s := newSite(t, w, servers...)
			sound := s.trySingles(singles, found)
			s.tryMixes(rand.New(rand.NewPCG(*seed, uint64(1+i))), sound, found)
		})
	}
	found.fail(t)
}

// comparison is a trial that works when it is sent straight.
type comparison struct {
	trial
	want outcome
}

// workingSingles tries each trait alone, by each protocol, on each server.
func workingSingles(t *testing.T, traits []*trait, servers []server) (working []comparison) {
	for _, one := range traits {
		before := len(working)
		for _, p := range one.protocols {
			for _, s := range servers {
				single := trial{[]*trait{one}, p, s}
				if want := single.straight(); want.worked() {
					working = append(working, comparison{single, want})
				}
			}
		}
		if len(working) == before {
			t.Errorf("%s tests nothing, since it works on no server", one)
		}
	}
	t.Logf("seed %d: %d traits work in %d trials", *seed, len(traits), len(working))
	return working
}

// trySingles returns the trials that pass. Only those are mixed, so that one fault does not hide another.
func (s *site) trySingles(singles []comparison, found report) (sound []trial) {
	for i, fault := range s.compare(singles...) {
		if fault == "" {
			sound = append(sound, singles[i].trial)
		} else {
			s.confirm(singles[i], fault, found)
		}
	}
	return sound
}

func (s *site) tryMixes(random *rand.Rand, sound []trial, found report) {
	if len(sound) == 0 {
		return
	}
	var mixes []comparison
	for range (*requests + len(ways) - 1) / len(ways) {
		mixed := sound[random.IntN(len(sound))]
		var from []*trait
		for _, single := range sound {
			if single.protocol == mixed.protocol && single.server == mixed.server {
				from = append(from, single.traits...)
			}
		}
		mixed.traits = mix(random, from)
		if want := mixed.straight(); want.worked() {
			mixes = append(mixes, comparison{mixed, want})
		}
	}
	for i, fault := range s.compare(mixes...) {
		if fault != "" {
			s.confirm(mixes[i], fault, found)
		}
	}
}

// compare returns the faults of each.
func (s *site) compare(all ...comparison) []string {
	result := make([]string, len(all))
	var calls []func()
	for i, c := range all {
		e := c.exchange()
		e.waits = s.way == viaRoom
		calls = append(calls, func() { result[i] = faults(e, c.want, c.through(s)) })
	}
	for batch := range slices.Chunk(calls, batchSize) {
		s.together(batch...)
	}
	return result
}

// confirm repeats a failure with no other call under way, and reports it with only the traits that it needs.
func (s *site) confirm(c comparison, fault string, found report) {
	alone := s.compare(c)[0]
	if alone == "" {
		found.add("only sometimes, or beside other calls", c.trial, s.way, fault)
		return
	}
	for i := len(c.traits) - 1; i >= 0 && len(c.traits) > 1; i-- {
		smaller := c
		smaller.traits = slices.Delete(slices.Clone(c.traits), i, i+1)
		smaller.want = smaller.straight()
		if !smaller.want.worked() {
			continue
		}
		if still := s.compare(smaller)[0]; still != "" {
			c, alone = smaller, still
		}
	}
	found.add(c.kind(), c.trial, s.way, alone)
}
