// Package pool keeps the instances of a worker's functions: it starts them on demand, keeps them warm, and stops them.
//
// A call first reserves room with its function, which never blocks,
// and then waits for whichever instance is free first.
// One mutex guards the whole pool. Starting and stopping happen outside it.
package pool

import (
	"context"
	"time"

	"tappet/internal/spec"
	"tappet/invoker/internal/forward"
)

// Runtime runs one kind of function.
type Runtime interface {
	// Start returns an instance that is ready for calls. If it fails, it leaves nothing running.
	// ctx bounds the start, and not the instance's life.
	Start(ctx context.Context, name string, function spec.Function) (Instance, error)
}

// Instance is one running copy of a function.
type Instance interface {
	// Target is where its calls go.
	Target() *forward.Target
	// Done is closed if it ends. It is nil for an instance that we do not run, and so cannot replace.
	Done() <-chan struct{}
	// Outcome says why it ended. It is called only after Done.
	Outcome() string
	// Stop ends it and frees all that it holds. It is called exactly once, even after Done.
	Stop()
}

// Resizable is an Instance whose CPU limit can change while it runs.
type Resizable interface {
	SetCPU(cores float64) error
}

// SlowToEnd is an Instance whose Done may close well after its connections have broken.
type SlowToEnd interface {
	EndsWithin() time.Duration
}
