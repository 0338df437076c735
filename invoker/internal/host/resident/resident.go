// Package resident gives back the memory that starting up and pulling images leave behind.
package resident

import (
	"runtime/debug"
	"time"
)

// Trimmer trims once things have been quiet for a while. It is safe for concurrent use.
type Trimmer struct{ timer *time.Timer }

const quiet = 5 * time.Second

// NewTrimmer returns one with a trim due. It must be stopped.
func NewTrimmer() Trimmer {
	return Trimmer{time.AfterFunc(quiet, debug.FreeOSMemory)}
}

// Soon schedules a trim. Call it after rare work that allocates much.
func (t Trimmer) Soon() { t.timer.Reset(quiet) }

// Stop cancels any trim that is due.
func (t Trimmer) Stop() { t.timer.Stop() }
