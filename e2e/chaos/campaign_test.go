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
	wantedCalls  = flag.Int("calls", 2000, "the least number of calls that a gateway answers")
	wantedFaults = flag.Int("faults", len(kinds), "the number of faults")
	seed         = flag.Uint64("seed", 1, "decides the faults, their order and their lengths, and the scripts")
	only         = flag.String("only", "", "a regular expression for the names of the faults to deal")
	overlap      = flag.Int("overlap", 5, "the most faults at once")
)

const (
	// faultEvery is the mean time from one fault to the next, unless too many are under way.
	faultEvery = time.Second
	// wave is how many faults may come before the calls must have caught up.
	wave = 25
	// From longCampaign faults on, it is worth waiting at the end for what Tappet keeps for minutes.
	longCampaign = 300
)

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
	stopCalls := s.startCallers(float64(*wantedCalls) / (time.Duration(*wantedFaults) * faultEvery).Seconds())
	s.runFaults(rand.New(rand.NewPCG(*seed, 0)))
	stopCalls()

	record := s.record.take()
	verdict := record.Check()
	t.Logf("seed %d, %s: %s\n%s", *seed, s.record.now().Round(time.Second), verdict, tally(record.Faults))
	s.report(record, verdict)
	s.apply(firstScript)
	s.withOnePlane(func() { s.mustReturnTo(before, *wantedFaults >= longCampaign) })
	s.plantEachKind()
	if len(verdict.Violations) > 0 {
		t.Errorf("%d calls broke a promise", len(verdict.Violations))
	}
	if verdict.StrictInFault < verdict.Calls/20 {
		t.Error("the faults excuse so much that the campaign shows little")
	}
}

// runFaults deals every kind once before any comes again, and returns when the system is whole.
func (s *system) runFaults(random *rand.Rand) {
	var running sync.WaitGroup
	defer running.Wait()
	// A fault whose target is taken waits, and a few later ones may pass it.
	dealtOut, underWay, targets := make(chan struct{}, *overlap+3), make(chan struct{}, *overlap), map[string]*sync.Mutex{}
	var deck []fault
	for dealt := 1; dealt <= *wantedFaults && !s.t.Failed(); dealt++ {
		if len(deck) == 0 {
			deck = s.shuffle(random)
		}
		f := deck[0]
		deck = deck[1:]
		time.Sleep(time.Duration(random.Int64N(int64(2 * faultEvery))))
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
		// Callers get stuck behind pauses and cuts, so they need time to catch up.
		for (dealt%wave == 0 || dealt == *wantedFaults) && s.record.answered.Load() < int64(*wantedCalls*dealt / *wantedFaults) && !s.t.Failed() {
			time.Sleep(100 * time.Millisecond)
		}
		if dealt%(2*wave) == 0 {
			s.t.Logf("%d faults and %d calls after %s", dealt, s.record.answered.Load(), s.record.now().Round(time.Second))
		}
	}
}

func (s *system) shuffle(random *rand.Rand) (deck []fault) {
	wanted, err := regexp.Compile(*only)
	testbed.Must(s.t, err)
	for _, i := range random.Perm(len(kinds)) {
		if f := kinds[i](s, random); wanted.MatchString(f.name) {
			deck = append(deck, f)
		}
	}
	if len(deck) == 0 {
		s.t.Fatalf("no fault's name matches %q", *only)
	}
	return deck
}
