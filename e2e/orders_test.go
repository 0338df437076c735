package e2e

import (
	"fmt"
	"maps"
	"math"
	"testing"

	"tappet/internal/testbed"
)

const ordersScript = `
- weighted: [{workers: [{set: , strategy: random}]}]
- blocks: [{workers: [a]}, {workers: [b]}, {workers: [c]}]
  strategy: random
- sticky: [{workers: [{set: , strategy: platform}]}]
- sticky-blocks: [{workers: [a]}, {workers: [b]}, {workers: [c]}]
  strategy: platform
`

func TestOrdersFollowWeightsAndNames(t *testing.T) {
	t.Parallel()
	testbed.WithoutRaceDetector(t)
	const functions, calls = 120, 2000
	w := testbed.NewWitness(t)
	config := "version: 1\nfunctions:\n"
	for i := range functions {
		config += fmt.Sprintf("  f%d: {url: %q}\n", i, w.URL)
	}
	config += "workers:\n  a: {weight: 1}\n  b: {weight: 3}\n  c: {weight: 6}\n"
	s := testbed.Up(t, files{"tappet.yaml": config, "policy.yaml": ordersScript}.Dir(t))
	for tag, shares := range map[string]map[string]float64{
		"weighted": {"a": 0.1, "b": 0.3, "c": 0.6}, "blocks": {"a": 1. / 3, "b": 1. / 3, "c": 1. / 3},
	} {
		got := map[string]float64{}
		for range calls {
			got[s.MustCall("f0", tag).Worker] += 1. / calls
		}
		for worker, want := range shares {
			// That is over five standard deviations.
			if math.Abs(got[worker]-want) > 0.06 {
				t.Errorf("%s: the shares are %v, want %v", tag, got, shares)
			}
		}
	}

	homes := func(tag, path string) (byFunction map[int]string, used map[string]int) {
		byFunction, used = map[int]string{}, map[string]int{}
		for i := range functions {
			byFunction[i] = s.MustCall(fmt.Sprint("f", i, path), tag).Worker
			used[byFunction[i]]++
		}
		return byFunction, used
	}
	for _, tag := range []string{"sticky", "sticky-blocks"} {
		first, used := homes(tag, "")
		if again, _ := homes(tag, "/other?path"); !maps.Equal(first, again) || len(used) != 3 {
			t.Errorf("%s: functions should keep their worker, and spread out: %v", tag, used)
		}
	}
	before, _ := homes("sticky", "")
	s.Save(files{"tappet.yaml": config + "  d: {weight: 1}\n"})
	after, used := homes("sticky", "")
	maps.DeleteFunc(after, func(i int, worker string) bool { return before[i] == worker })
	if len(after) > functions/4 || used["d"] == 0 {
		t.Errorf("a worker with an eleventh of the weight joined, and %d of %d functions moved, %d to it",
			len(after), functions, used["d"])
	}
}
