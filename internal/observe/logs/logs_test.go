package logs

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestFollowingMissesAndRepeatsNothing(t *testing.T) {
	var log Log
	query, next := Query{Function: "f", Tail: MaxTail, After: map[string]time.Time{}}, 0
	for i := range 1000 {
		log.Append("f", Line{Text: fmt.Sprint(i)})
		if i%7 != 5 {
			continue
		}
		for _, line := range log.Answer("w", query).Lines {
			if line.Text != fmt.Sprint(next) {
				t.Fatalf("got line %s, want %d", line.Text, next)
			}
			query.After[line.Worker], next = line.Time, next+1
		}
	}
	if next != 1000 {
		t.Errorf("got %d lines", next)
	}
}

func TestNoisyFunctionsKeepWithinBoundsAndSpareTheQuiet(t *testing.T) {
	var log Log
	log.Append("quiet", Line{Text: "rare"})
	for i := range 20000 {
		log.Append(fmt.Sprint("noisy-", i%40), Line{Text: strings.Repeat("x", 1000)})
	}
	kept := 0
	for i := range 40 {
		kept += 1000 * len(log.Answer("w", Query{Function: fmt.Sprint("noisy-", i), Tail: MaxTail}).Lines)
	}
	quiet := log.Answer("w", Query{Function: "quiet", Tail: 5}).Lines
	if len(quiet) != 1 || kept > totalBytes || kept < totalBytes/2 {
		t.Errorf("kept %d bytes, and of the quiet one %v", kept, quiet)
	}
}
