package spec

import "time"

// Task is work that a control plane asks of one worker, for an apply or a restart.
// It may take long, so the control plane asks again until the result is no longer pending.
type Task struct {
	Kind TaskKind `json:"kind"`
	// Attempt is the same each time that one command asks. A task with a new one is done anew.
	Attempt  string `json:"attempt"`
	Function string `json:"function"`
	// Definition is nil for a restart.
	Definition *Function `json:"definition,omitempty"`
}

// TaskKind says what a task is.
type TaskKind string

const (
	// TaskCheck starts one instance of the definition, and gives it no call.
	TaskCheck TaskKind = "check"
	// TaskResolve asks the registry for the digest of the definition's image.
	TaskResolve TaskKind = "resolve"
	// TaskRestart replaces the function's instances.
	TaskRestart TaskKind = "restart"
)

// TaskResult says how far a task has come.
type TaskResult struct {
	State TaskState `json:"state"`
	// Detail is the progress, the reason for a failure, or an image's digest.
	Detail string `json:"detail,omitempty"`
	// Output has the last lines of an instance that did not start.
	Output []string `json:"output,omitempty"`
}

// NoInstances is the Detail of a restart that is done because nothing was running.
const NoInstances = "no instances"

// TaskState is the gist of a result.
type TaskState string

const (
	TaskPending TaskState = "pending"
	TaskDone    TaskState = "done"
	TaskFailed  TaskState = "failed"
	// TaskUnable is a failure that may be the worker's own: it cannot start the old revision either.
	TaskUnable TaskState = "unable"
)

// RolloutLoad is what one worker has seen of a rollout.
type RolloutLoad struct {
	// Since is that of the step. New counts from then, and Old from the rollout's start.
	Since time.Time `json:"since"`
	New   Tally     `json:"new"`
	Old   Tally     `json:"old"`
	// Stopped says why the worker gives the new revision no calls.
	Stopped string `json:"stopped,omitempty"`
	// Cramped says that the worker has no room for both revisions, and so keeps the old one until its zone is at 100%.
	Cramped bool `json:"cramped,omitempty"`
}

// Tally counts the calls of one revision. Package canary keeps and judges it.
type Tally struct {
	Calls  int `json:"calls"`
	Errors int `json:"errors"`
	// Took counts the calls that succeeded, by their band of duration: band n ends at 1.1^(n+1) nanoseconds.
	Took map[int]int `json:"took,omitempty"`
}
