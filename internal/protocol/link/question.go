package link

import (
	"tappet/internal/observe/journal"
	"tappet/internal/observe/logs"
)

// Question is for a worker, which answers in its next report. It asks for output or for the journal.
type Question struct {
	ID      int64          `json:"id"`
	Output  *logs.Query    `json:"output,omitempty"`
	Journal *journal.Query `json:"journal,omitempty"`
}

// Answer is that of one worker, or of several.
type Answer struct {
	Lines []logs.Line `json:"lines,omitempty"`
	journal.Answer
	// Silent names those that did not answer.
	Silent []string `json:"silent,omitempty"`
}

// SignedBy returns the answer as this worker's, since a worker speaks only for itself.
func (a Answer) SignedBy(worker string) Answer {
	for i := range a.Lines {
		a.Lines[i].Worker = worker
	}
	for i := range a.Events {
		a.Events[i].Worker = worker
	}
	for i := range a.Rates {
		a.Rates[i].Like.Worker = worker
	}
	a.Silent = nil
	return a
}
