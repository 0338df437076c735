// Package chaos keeps calls flowing through three zones while it breaks and changes them, and checks the four promises.
package chaos

import (
	"cmp"
	"flag"
	"math/rand/v2"
	"regexp"
	"runtime/debug"
	"sync"
	"testing"
	"time"

	"tappet/internal/testbed"
	"tappet/internal/testbed/consultest"
	"tappet/internal/testbed/containerbed"
)

var (
	wantedCalls  = flag.Int("calls", 3000, "the least number of calls that a gateway answers")
	wantedFaults = flag.Int("faults", 0, "the number of faults; without it, each common kind comes once, and briefly")
	seed         = flag.Uint64("seed", 1, "decides the faults, their order and their lengths, and the scripts")
	only         = flag.String("only", "", "a regular expression for the names of the faults to deal")
	overlap      = flag.Int("overlap", 5, "the most faults at once")
	linger       = flag.Duration("linger", 0, "judge for leaks what Tappet keeps for up to so long")
	released     = flag.Bool("released", false, "test the last release's build, and not this tree's")
)

// wave is how many faults may come before the calls must have caught up.
const wave = 25

func TestMain(m *testing.M) {
	consultest.Prefetch()
	// The record only grows, and collecting often would take time from the system under test.
	debug.SetGCPercent(400)
	containerbed.Main(m)
}

func TestCampaign(t *testing.T) {
	s := startSystem(t)
	var before []gauge
	s.withOnePlane(func() { before = s.usage() })
	stopCalls := s.startCallers(float64(*wantedCalls) / s.pace.lasts().Seconds())
	s.runFaults(rand.New(rand.NewPCG(*seed, 0)))
	stopCalls()

	record := s.record.take()
	verdict := record.Check()
	t.Logf("seed %d, %s: %s\n%s", *seed, s.record.now().Round(time.Second), verdict, tally(record.Faults))
	s.report(record, verdict)
	s.apply(firstScript)
	s.endRollouts()
	s.withOnePlane(func() { s.mustReturnTo(before, *linger) })
	s.plantEachKind()
	if len(verdict.Violations) > 0 {
		t.Errorf("%d calls broke a promise", len(verdict.Violations))
	}
	if verdict.StrictInFault < verdict.Calls/20 {
		t.Error("the faults excuse so much that the campaign shows little")
	}
	if verdict.Judged == 0 {
		t.Error("no call waited for full workers, so the campaign shows nothing of waiting")
	}
}

// runFaults deals every kind once before any comes again, and returns when the system is whole.
func (s *system) runFaults(random *rand.Rand) {
	var running sync.WaitGroup
	defer running.Wait()
	// A fault whose target is taken waits, and a few later ones may pass it.
	dealtOut, underWay, targets := make(chan struct{}, *overlap+3), make(chan struct{}, *overlap), map[string]*sync.Mutex{}
	var deck []fault
	decks := 0
	for dealt := 1; dealt <= s.pace.faults && !s.t.Failed(); dealt++ {
		if len(deck) == 0 {
			deck = s.shuffle(random, decks%rareEvery == 0 || *only != "")
			decks++
		}
		f := deck[0]
		deck = deck[1:]
		time.Sleep(time.Duration(random.Int64N(int64(2 * s.pace.gap))))
		if f.alone {
			running.Wait()
		}
		dealtOut <- struct{}{}
		target := cmp.Or(targets[f.target], new(sync.Mutex))
		targets[f.target] = target
		running.Go(func() {
			target.Lock()
			defer target.Unlock()
			underWay <- struct{}{}
			defer func() { <-underWay; <-dealtOut }()
			s.carryOut(f)
		})
		if f.alone {
			running.Wait()
		}
		// Callers get stuck behind pauses and cuts, so they need time to catch up.
		for (dealt%wave == 0 || dealt == s.pace.faults) && s.record.answered.Load() < int64(*wantedCalls*dealt/s.pace.faults) && !s.t.Failed() {
			time.Sleep(100 * time.Millisecond)
		}
		if dealt%(2*wave) == 0 {
			s.t.Logf("%d faults and %d calls after %s", dealt, s.record.answered.Load(), s.record.now().Round(time.Second))
		}
	}
}

func (s *system) shuffle(random *rand.Rand, withRare bool) (deck []fault) {
	wanted, err := regexp.Compile(*only)
	testbed.Must(s.t, err)
	for _, i := range random.Perm(len(kinds)) {
		if f := kinds[i](s, random); wanted.MatchString(f.name) {
			deck = append(deck, f)
		}
	}
	// These go together at the end, so that the others must be waited for only once.
	for _, kind := range rareKinds {
		if f := kind(s, random); withRare && wanted.MatchString(f.name) {
			deck = append(deck, f)
		}
	}
	if len(deck) == 0 {
		s.t.Fatalf("no fault's name matches %q", *only)
	}
	return deck
}
