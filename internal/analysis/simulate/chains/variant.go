package chains

import (
	"fmt"
	"slices"
	"strings"

	"tappet/internal/scheduling/schedule"
)

// Dispatch is the system around the scheduler's decisions: how machines are ranked, and where tasks queue.
type Dispatch string

// The simulator models Tappet's own dispatch, and those that the paper compares.
const (
	// Tappet ranks machines by a consistent hash, holds waiting tasks in its gateway, and learns times from ended tasks.
	Tappet Dispatch = "tappet"
	// Paper ranks machines as listed, has one queue for all of them, and knows every time beforehand.
	Paper Dispatch = "paper"
	// OpenWhisk ranks machines by a co-prime step, and queues a task at a random one.
	OpenWhisk Dispatch = "openwhisk"
)

// Variant is one scheduler to simulate.
type Variant struct {
	Dispatch Dispatch `json:"dispatch"`
	schedule.Settings
}

// Baseline is OpenWhisk's scheduler.
func Baseline() Variant { return Variant{OpenWhisk, schedule.Plain()} }

// Check says what is wrong with the variant.
func (v Variant) Check() error {
	if known := []Dispatch{Tappet, Paper, OpenWhisk}; !slices.Contains(known, v.Dispatch) {
		return fmt.Errorf("dispatch takes one of %v, found %.64q", known, v.Dispatch)
	}
	return v.Settings.Check()
}

// String names the variant by its ordering, and by whatever else sets it apart.
func (v Variant) String() string {
	if v == Baseline() {
		return string(OpenWhisk)
	}
	words := []string{string(v.Dispatch)}
	add := func(needed bool, word string) {
		if needed {
			words = append(words, word)
		}
	}
	add(v.Dispatch != Paper || v.Placement != schedule.Warm, string(v.Placement))
	add(true, string(v.Ordering))
	add(v.Removal != schedule.LRU, string(v.Removal))
	add(v.Wait, "wait")
	add(v.Prepare != schedule.PrepareNone, string(v.Prepare))
	add(v.OverdueAfter != schedule.MaxOverdueAfter, v.OverdueAfter.String())
	return strings.Join(words, " ")
}
