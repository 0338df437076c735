// Package logs keeps the last lines that a worker's functions have printed.
package logs

import (
	"slices"
	"sync"
	"time"
)

// Line is one line from one worker. No two of a worker's lines have the same time.
type Line struct {
	Time   time.Time `json:"time"`
	Worker string    `json:"worker"`
	Text   string    `json:"text"`
	// Revision is empty from a worker of the first release.
	Revision string `json:"revision,omitempty"`
	// Project is empty for the main one. A function's name may have been another project's before.
	Project string `json:"project,omitempty"`
}

// Query asks for a function's last lines.
type Query struct {
	Function string `json:"function"`
	Tail     int    `json:"tail"`
	// After has, by worker, the time of the last line that the asker has. Clocks differ, so one time would not do.
	After map[string]time.Time `json:"after,omitempty"`
}

// Answer is the lines of one worker or of several, oldest first.
type Answer struct {
	Lines []Line `json:"lines"`
	// Silent names the workers that did not answer.
	Silent []string `json:"silent,omitempty"`
}

// Merge adds more lines in order of time, and keeps the last tail.
func Merge(lines, more []Line, tail int) []Line {
	lines = append(lines, more...)
	slices.SortStableFunc(lines, func(x, y Line) int { return x.Time.Compare(y.Time) })
	return lines[max(0, len(lines)-tail):]
}

const (
	// MaxTail bounds a query.
	MaxTail = 10000
	// A function keeps at most functionBytes, and all together totalBytes. A line counts lineOverhead beside its text.
	functionBytes, totalBytes, lineOverhead = 256 << 10, 4 << 20, 64
)

// Log is safe for concurrent use. The zero Log is ready to use.
type Log struct {
	mu        sync.Mutex
	functions map[string]*history
	bytes     int
	last      int64
}

type history struct {
	lines []Line
	bytes int
}

// Append keeps a line, and gives it its time. When all functions together have too much, the one that has most gives
// way.
func (l *Log) Append(function string, line Line) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.functions == nil {
		l.functions = map[string]*history{}
	}
	if l.functions[function] == nil {
		l.functions[function] = &history{}
	}
	l.last = max(time.Now().UnixNano(), l.last+1)
	h := l.functions[function]
	line.Time = time.Unix(0, l.last).UTC()
	h.lines = append(h.lines, line)
	h.bytes += len(line.Text) + lineOverhead
	l.bytes += len(line.Text) + lineOverhead
	for h.bytes > functionBytes {
		l.dropOldest(function)
	}
	for l.bytes > totalBytes {
		largest := function
		for name, other := range l.functions {
			if l.functions[largest] == nil || other.bytes > l.functions[largest].bytes {
				largest = name
			}
		}
		l.dropOldest(largest)
	}
}

func (l *Log) dropOldest(function string) {
	h := l.functions[function]
	size := len(h.lines[0].Text) + lineOverhead
	h.lines[0] = Line{}
	h.lines = h.lines[1:]
	h.bytes -= size
	l.bytes -= size
	if len(h.lines) == 0 {
		delete(l.functions, function)
	}
}

// Answer answers a query for the worker with this label.
func (l *Log) Answer(worker string, q Query) (answer Answer) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if h := l.functions[q.Function]; h != nil {
		for _, line := range h.lines[len(h.lines)-min(max(q.Tail, 0), len(h.lines)):] {
			line.Worker = worker
			if line.Time.After(q.After[worker]) {
				answer.Lines = append(answer.Lines, line)
			}
		}
	}
	return answer
}
