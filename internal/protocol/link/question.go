package link

import (
	"time"

	"tappet/internal/observe/audit"
	"tappet/internal/observe/journal"
	"tappet/internal/observe/logs"
	"tappet/internal/protocol/queued"
	"tappet/internal/spec"
)

// Question is for a member, which answers in its next report. It asks for output, the journal, counts or tasks.
type Question struct {
	ID      int64          `json:"id"`
	Output  *logs.Query    `json:"output,omitempty"`
	Journal *journal.Query `json:"journal,omitempty"`
	// Tasks are only for the Worker with this label. It answers within TaskWait, whether or not they have ended.
	Tasks  []spec.Task `json:"tasks,omitempty"`
	Worker string      `json:"worker,omitempty"`
	// Secrets are those that the tasks' definitions use.
	Secrets []spec.Secret `json:"secrets,omitempty"`
	// Queued is for the gateways that have a queue, and not for workers.
	Queued *queued.Query `json:"queued,omitempty"`
	// Audit is answered by control planes too, with their rolls. ActionsSince is only for those.
	Audit        *audit.Query `json:"audit,omitempty"`
	ActionsSince *time.Time   `json:"actions_since,omitempty"`
}

// TaskWait is well within the time for which a control plane waits for an answer.
const TaskWait = time.Second

// Answer is that of one worker, or of several.
type Answer struct {
	Lines []logs.Line `json:"lines,omitempty"`
	journal.Answer
	// Skips come with a gateway's events.
	Skips []journal.Skip `json:"skips,omitempty"`
	// Results are in the order of the tasks.
	Results    []spec.TaskResult `json:"results,omitempty"`
	Records    []audit.Record    `json:"records,omitempty"`
	Rolls      []audit.Roll      `json:"rolls,omitempty"`
	ActionLogs []audit.ActionLog `json:"action_logs,omitempty"`
	Queued     []queued.Answer   `json:"queued,omitempty"`
	// Silent names those that did not answer.
	Silent []string `json:"silent,omitempty"`
}

// SignedBy returns the answer as this member's, since a member speaks only for itself.
func (a Answer) SignedBy(role spec.Role, label string) Answer {
	sign := func(e *journal.Event) { e.Worker, e.Proxy = label, "" }
	if role == spec.RoleGateway {
		sign = func(e *journal.Event) { e.Worker, e.Controller, e.Proxy = "", "", label }
		a = Answer{Answer: a.Answer, Skips: a.Skips, Queued: a.Queued}
	} else {
		a.Skips = nil
	}
	for i := range a.Lines {
		a.Lines[i].Worker = label
	}
	for i := range a.Events {
		sign(&a.Events[i])
	}
	for i := range a.Rates {
		sign(&a.Rates[i].Like)
	}
	a.Records = a.Records[:min(len(a.Records), 1)]
	for i := range a.Records {
		a.Records[i].Worker = label
	}
	a.Rolls = nil
	a.ActionLogs = nil
	a.Silent = nil
	return a
}
