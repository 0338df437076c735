package schedule

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func TestSettingsKeepTheirJSON(t *testing.T) {
	const stored = `{"ordering":"smallest_work","removal":"min_time","wait":true,"prepare":"stbr","placement":"warm","overdue_after":2000000000}`
	want := Settings{SmallestWork, MinTime, true, PrepareBreak, Warm, 2 * time.Second}
	var got Settings
	if err := json.Unmarshal([]byte(stored), &got); err != nil || got != want {
		t.Errorf("read %+v, %v", got, err)
	}
	if text, _ := json.Marshal(want); string(text) != stored {
		t.Errorf("wrote %s", text)
	}
}

func TestCheckNamesEveryBadField(t *testing.T) {
	for _, s := range []Settings{Default(), Plain()} {
		if err := s.Check(); err != nil {
			t.Error(err)
		}
	}
	err := Settings{Ordering: "lifo"}.Check()
	for _, word := range []string{"ordering", `"lifo"`, "removal", "prepare", "placement", "overdue_after"} {
		if err == nil || !strings.Contains(err.Error(), word) {
			t.Errorf("%v does not name %s", err, word)
		}
	}
}

func TestOrderings(t *testing.T) {
	tasks := []Task{
		{Arrival: 1, Release: 4, Duration: 5, Work: 6},
		{Arrival: 2, Release: 3, Duration: 1, Work: 9, Warm: true},
		{Arrival: 3, Release: 1, Duration: 3, Work: 8},
		{Arrival: 4, Release: 2, Duration: 4, Work: 4, Warm: true},
	}
	for _, c := range []struct {
		ordering     Ordering
		overdueAfter time.Duration
		want         []uint64
	}{
		{FIFO, 100, []uint64{1, 2, 3, 4}},
		{ExistingFirst, 100, []uint64{2, 4, 1, 3}},
		{ShortestJob, 100, []uint64{2, 3, 4, 1}},
		{SmallestWork, 100, []uint64{4, 1, 3, 2}},
		{ReleaseTime, 100, []uint64{3, 4, 2, 1}},
		{ExistingFirst, 9, []uint64{3, 2, 4, 1}}, // only the oldest is overdue
		{ExistingFirst, 3, []uint64{4, 3, 2, 1}}, // all are, in two rounds
		{ExistingFirst, 1, []uint64{3, 4, 2, 1}}, // each in a round of its own
	} {
		s, queue := Settings{Ordering: c.ordering, OverdueAfter: c.overdueAfter}, slices.Clone(tasks)
		slices.SortFunc(queue, func(a, b Task) int { return s.Compare(&a, &b, 10) })
		var got []uint64
		for _, task := range queue {
			got = append(got, task.Arrival)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s, overdue after %d: got %v, want %v", c.ordering, c.overdueAfter, got, c.want)
		}
	}
}

func TestOnlyAnOverdueTaskBlocks(t *testing.T) {
	s, old, peer, young := Settings{OverdueAfter: 10}, &Task{Release: 0}, &Task{Release: 5}, &Task{Release: 10}
	got := []bool{
		s.Blocks(old, peer, 9), s.Blocks(old, peer, 10), s.Blocks(old, peer, 15), s.Blocks(old,
			young, 99), s.Blocks(young, old, 99),
	}
	if want := []bool{false, true, false, true, false}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestVictims(t *testing.T) {
	idle := []Idle{
		{ID: 0, Function: "weightless", Family: 9},
		{ID: 1, Function: "a", Size: 2, Since: 1, Setup: 30, Family: 1},
		{ID: 2, Function: "b", Size: 2, Since: 2, Setup: 20, Family: 2},
		{ID: 3, Function: "b", Size: 2, Since: 3, Setup: 20, Family: 2},
		{ID: 4, Function: "c", Size: 2, Since: 4, Setup: 10, Family: 1},
	}
	type outcome struct {
		IDs  []int
		Loss int64
		OK   bool
	}
	for _, c := range []struct {
		removal Removal
		need    int64
		want    outcome
	}{
		{LRU, 0, outcome{nil, 0, true}},
		{LRU, 3, outcome{[]int{1, 2}, 0, true}},
		{MinTime, 3, outcome{[]int{4, 2}, 30, true}},
		{MinFamily, 2, outcome{[]int{2}, 0, true}},
		{MinFamily, 3, outcome{[]int{2, 1}, 1, true}}, // with one gone, b has no more instances than a
		{LRU, 8, outcome{[]int{1, 2, 3, 4}, 0, true}},
		{LRU, 9, outcome{}},
	} {
		s := Settings{Removal: c.removal}
		victims, loss, ok := s.Victims(slices.Clone(idle), c.need)
		got := outcome{nil, loss, ok}
		for _, victim := range victims {
			got.IDs = append(got.IDs, victim.ID)
		}
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("%s, to free %d: %s", c.removal, c.need, diff)
		}
	}
}

func TestCompareMachines(t *testing.T) {
	const setup = 10
	machines := []Machine{
		{Rank: 0},
		{Rank: 1, Busy: true, FreeIn: setup + 1},
		{Rank: 2, RoomAfterRemoval: true, Loss: 2},
		{Rank: 3, RoomAfterRemoval: true, Loss: 1},
		{Rank: 4, Room: true},
		{Rank: 5, Busy: true, FreeIn: setup},
		{Rank: 6, Busy: true, FreeIn: 1},
		{Rank: 7, Idle: true},
	}
	for s, want := range map[Settings][]int{
		{Placement: Warm, Wait: true}: {7, 6, 5, 4, 3, 2, 0, 1},
		{Placement: Warm}:             {7, 4, 3, 2, 0, 1, 5, 6},
		{Placement: Hash, Wait: true}: {2, 3, 4, 5, 6, 7, 0, 1},
		{Placement: Hash}:             {2, 3, 4, 7, 0, 1, 5, 6},
	} {
		slices.SortFunc(machines, func(a, b Machine) int { return s.CompareMachines(&a, &b, setup) })
		var got []int
		for _, m := range machines {
			got = append(got, m.Rank)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s, wait %v: got %v, want %v", s.Placement, s.Wait, got, want)
		}
	}
}

func TestSuccessor(t *testing.T) {
	for prepare, want := range map[Prepare]Successor{
		PrepareNone: {false, 7, false}, PrepareStart: {true, 7, false}, PrepareBreak: {true, 7, true},
	} {
		if got := (&Settings{Prepare: prepare}).Successor(3, 4); got != want {
			t.Errorf("%s: got %+v, want %+v", prepare, got, want)
		}
	}
}

func TestLearnerFollowsAChange(t *testing.T) {
	var l Learner
	l.Of("f").Duration.Add(time.Second)
	l.Of("f").Duration.Add(3 * time.Second)
	if f := l.Of("f"); f.Duration.Value() != 2*time.Second || f.Setup.Known() || l.Of("g").Duration.Known() {
		t.Errorf("after two samples: %+v", f)
	}
	for range 1000 {
		l.Of("f").Duration.Add(2 * time.Second)
	}
	for range 40 {
		l.Of("f").Duration.Add(time.Second)
	}
	if got := l.Of("f").Duration.Value(); got < time.Second || got > 1010*time.Millisecond {
		t.Errorf("40 samples after the change: %v", got)
	}
	l.Forget("f")
	if l.Of("f").Duration.Known() {
		t.Error("the function is not forgotten")
	}
}
