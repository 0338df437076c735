package simulate

import (
	"fmt"
	"io"
	"time"

	"tappet/internal/cli/command"
)

// progress tells how far a run has come: in place on a terminal, and otherwise in a line now and then.
// A short run prints nothing.
type progress struct {
	w           io.Writer
	done, total int
	every       time.Duration
	ending      string
	last        time.Time
	shown       bool
}

func newProgress(w io.Writer, total int) *progress {
	p := &progress{w: w, total: total, every: 5 * time.Second, ending: "\n", last: time.Now()}
	if command.IsTerminal(w) {
		p.every = 200 * time.Millisecond
		p.ending = "\r"
	}
	return p
}

func (p *progress) step() {
	p.done++
	if time.Since(p.last) >= p.every {
		fmt.Fprintf(p.w, "simulated %d of %d%s", p.done, p.total, p.ending)
		p.last = time.Now()
		p.shown = true
	}
}

func (p *progress) finish() {
	if p.shown {
		fmt.Fprintf(p.w, "simulated %d of %d\n", p.done, p.total)
	}
}
