package scale

// Plan is what one round decides. Its lists are sorted by name.
type Plan struct {
	Functions []Grant
	Workers   []WorkerPlan
}

// Grant is what a function asked for and got. While neighbours deflate gradually, it may take some rounds to arrive.
type Grant struct {
	Name                        string
	Rate                        float64
	Wanted, Guaranteed, Granted int
	// Share is its fair part of the workers, at most what it wants. CPU is what its granted instances have together.
	Share Room
	CPU   int64
	// Problem says why the target cannot be met at all. It wraps ErrDeadline or ErrTooBusy.
	Problem error
}

// WorkerPlan is what a worker does now.
type WorkerPlan struct {
	Label string
	// Contended says that some function is short of room here. A function may then have no more instances than its Cap,
	// and none if it has no Action.
	Contended bool
	Actions   []Action
}

// Action is for one function on one worker. Its instances are ranked by falling CPU, the unmarked first among equals.
// The first Keep are kept, the next Spare are marked, and the last End are ended once their calls have finished.
type Action struct {
	Function string
	// Keep may exceed those running. The worker then starts more, as soon as the ended ones have left room.
	Keep int
	// CPU is that of each kept instance, in the same order.
	CPU        []int64
	Spare, End int
	// Cap holds only while the worker is contended.
	Cap int
}
